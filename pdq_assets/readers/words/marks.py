"""The words that give an entry's direction, or say that it is not booked."""

import re

from pdq_assets.project.headers import header_key
from pdq_assets.readers.words.folding import any_word, keys, words

_LISTINGS = {
    "pending": """pending, pdng, unposted, not posted, not booked, unbooked, authorisation,
        authorization, preauthorised, preauthorized, в обработке, ожидание, в ожидании, ожидает,
        ожидает подтверждения, ожидает проведения, не проведен, не проведена, не проведено, холд,
        в обробці, очікує, очікується, в очікуванні, reserverat, reserverad, preliminär,
        preliminärt, väntande, väntar, ej bokförd, ej bokfört, vorgemerkt, vormerkung, ausstehend,
        nicht gebucht, in behandeling, in afwachting, gereserveerd, reservering, en attente,
        non comptabilisé, à venir, in attesa, in sospeso, non contabilizzato, da contabilizzare,
        pendiente, pendente, reservert, reserveret, venter, oczekująca, blokada, varaus,
        pending approval, pending submission, pending authorisation, pending authorization,
        pending settlement, pending clearance, oczekujące, oczekujący, niezaksięgowana, blokace,
        čekající, nezaúčtováno, čakajúca, afventer, odottaa, katevaraus, ootel, függőben, zárolt,
        beklemede, bekliyor, provizyon, provizyonda, în așteptare, σε εκκρεμότητα, εκκρεμεί,
        tertunda, đang chờ, 待处理, 处理中, 等待付款, 保留中, 未確定, 대기, 보류, ממתין, معلق""",
    "cancelled": """failed, failure, declined, denied, rejected, refused, reverted, cancelled,
        canceled, void, voided, deleted, expired, unsuccessful, rjct, отклонен, отклонена,
        отклонено, отменен, отменена, отменено, отмена, аннулирован, аннулирована, аннулировано,
        ошибка, отказ, отказано, отозван, не исполнен, відхилено, відхилена, відхилений, скасовано,
        скасована, скасований, анульовано, анульований, відмова, помилка, nekad, nekat, avbruten,
        avbrutet, avvisad, makulerad, makulerat, annullerad, annullerat, misslyckad, misslyckades,
        abgelehnt, storniert, fehlgeschlagen, abgebrochen, annulliert, ungültig, geweigerd,
        geannuleerd, mislukt, afgewezen, vervallen, ongeldig, refusé, refusée, annulé, annulée,
        rejeté, rejetée, échoué, échouée, échec, rifiutato, rifiutata, annullato, annullata,
        respinto, respinta, fallito, fallita, negato, non riuscito, rechazado, rechazada, cancelado,
        cancelada, denegado, denegada, anulado, anulada, fallido, fallida, recusado, recusada,
        negado, negada, rejeitado, rejeitada, falhou, avvist, afvist, annulleret, kansellert,
        odrzucona, anulowana, zamítnuto, zrušeno, storno, odrzucony, odrzucone, anulowany,
        anulowane, zamítnuta, zrušena, stornováno, zamietnutá, stornato, stornata, estornado,
        estornada, peruttu, peruutettu, hylätty, tühistatud, atcelts, elutasítva, visszavonva,
        törölve, sztornó, iptal, iptal edildi, reddedildi, anulat, anulată, respins, respinsă,
        ακυρώθηκε, απορρίφθηκε, dibatalkan, ditolak, gagal, đã hủy, 交易关闭, 已取消, 已撤销,
        交易失败, 取消, キャンセル, 취소, 거절, בוטל, ملغى""",
    "memo": """memo, memo only, memorandum, info only, information only, non posting, справочно,
        довідково, nachrichtlich, notiz, pro memorie, pour mémoire, mémo, promemoria, pro memoria,
        memorando, informativo, shopping cart item, invoice item, general authorization,
        general authorisation, allgemeine autorisierung, warenkorbartikel""",
}
_MARKS = {word: mark for mark, listing in _LISTINGS.items() for word in keys(listing)}
# In a ledger these describe an order that stands: approved, or not yet paid.
_PENDING_AT_A_BANK = keys(
    """authorised, authorized, reserved, hold, on hold, processing, in progress, offen,
    in bearbeitung, autorisiert, en cours, autorizzato, autorizado, авторизация, авторизація,
    заблокировано, scheduled, scheduled bill pay"""
)
_SUBJECT = any_word(
    """payment, card, transaction, transfer, order, charge, платеж, операция, платіж, операція,
    betalning, zahlung, umsatz, betaling, paiement, opération, pagamento, operazione, pago,
    operación, transação, amount, belopp"""
)
_REASON = re.compile(r"(?<=\w)(?: [-–(]|[:,;]| by )")
_REFUNDS = keys(
    """refund, return, credit note, credit memo, reversal, возврат, повернення, återbetalning,
    erstattung, rückerstattung, terugbetaling, remboursement, avoir, rimborso, reembolso,
    devolución, estorno"""
)
# Types of entry that all spend money, or that say only how it was paid.
_NEUTRAL = keys(
    """card, cash, cheque, check, bacs, chaps, ach, wire, eft, sepa, transfer, bank transfer,
    direct debit, dd, standing order, so, faster payment, pos, atm, online, credit card, debit card,
    card payment, payment, bill payment, purchase, fee, bill, invoice, order, purchase order, goods,
    services, service, works, capital, revenue, capex, opex, grant, payroll, salary, rent, travel,
    supplies, fixed, variable, recurring, one off, business, personal, domestic, international,
    карта, наличные, перевод, оплата, покупка, картка, готівка, kort, kontant, köp, faktura, karte,
    bar, überweisung, lastschrift, dauerauftrag, kartenzahlung, rechnung, pin, incasso, factuur,
    carte, virement, prélèvement, chèque, espèces, facture, carta, bonifico, contanti, fattura,
    tarjeta, transferencia, efectivo, compra, factura, cartão, pix, boleto, dinheiro"""
)
_NO = keys("false, no, n, nein, nej, nee, non, não, нет, ні")
_BOOKED = keys(
    """posted, booked, settled, проведен, проведена, проведено, bokförd, bokfört, gebucht, geboekt,
    comptabilisé, contabilizzato, contabilizado"""
)
_YES = keys("true, yes, y, x, 1, ja, j, oui, si, sim, да, так")
_SIDES = dict.fromkeys(
    keys(
        """-, d, dr, db, dbit, deb, debit, debet, out, outgoing, outflow, withdrawal, expense, s,
        soll, belastung, ausgang, af, uit, ut, uttag, dare, addebito, uscita, debe, cargo, débito,
        saída, д, дт, дебет, расход, списание, витрата, видаток, списання, ausgabe, uscite, gasto,
        despesa, dépense, utgift, money out, paid out, исходящий, afschrijving, sent, spend,
        ausgehend, uitgaand, utgående, sortie, sortant, salida, egreso, витрати, вихідний, deebet,
        meno, udgift, wydatek, obciążenie, výdaj, odchozí, terhelés, kiadás, borç, gider, χρέωση,
        支出, 支, 借, 出金, 출금, 지출, exp, expenses, χ"""
    ),
    -1,
) | dict.fromkeys(
    keys(
        """+, c, cr, k, crdt, cred, credit, kredit, in, incoming, inflow, deposit, income, h, haben,
        gutschrift, eingang, bij, insättning, a, avere, accredito, entrata, haber, abono, crédito,
        entrada, к, кт, кредит, приход, поступление, зачисление, пополнение, надходження,
        зарахування, einnahme, entrate, ingreso, receita, recette, inkomst, money in, paid in,
        входящий, доход, bijschrijving, received, receive, eingehend, inkomend, inkommande, entrée,
        entrant, вхідний, дохід, kreedit, tulo, indtægt, inntekt, wpływ, przychód, uznanie, příjem,
        příchozí, jóváírás, bevétel, alacak, gelir, πίστωση, 收入, 收, 贷, 入金, 収入, 입금,
        수입, π                                                            """
    ),
    1,
)


def mark_of(status: str, *, at_a_bank: bool = False) -> str | None:
    """The mark that a status gives its row. A reason may follow: "Declined - no funds"."""
    key = header_key(_SUBJECT.sub("", words(_REASON.split(status.strip(), maxsplit=1)[0])))
    return "pending" if at_a_bank and key in _PENDING_AT_A_BANK else _MARKS.get(key)


def is_pending(text: str) -> bool:
    return mark_of(text, at_a_bank=True) == "pending"


def is_booked(text: str) -> bool:
    return header_key(text) in _BOOKED


def is_yes(text: str) -> bool:
    return header_key(text) in _YES


def is_no(text: str) -> bool:
    return header_key(text) in _NO


def is_refund(text: str) -> bool:
    return header_key(text) in _REFUNDS


def is_neutral(text: str) -> bool:
    return header_key(text) in _NEUTRAL


def side_of(flag: str) -> int:
    """-1 for money out, 1 for money in, 0 for anything else."""
    return _SIDES.get(header_key(flag), 0)
