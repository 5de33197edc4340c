"""The words by which a statement says how money moved. They are evidence, and never proof.

A listing has phrases between commas, in which * stands for the rest of a word.
"""

from pdq_assets.readers.words.folding import phrases
from pdq_assets.readers.words.receipts import CARD_REPAID

# Money that stays within the firm.
OWN = """own account*, own transfer, internal transfer, internal tfr, between accounts,
    inter account, interaccount, account transfer, to savings, from savings, savings account,
    to saver, from saver, to reserve*, from reserve*, to deposit account, from deposit account,
    to current, from current, to checking, from checking, to chk, from chk, to sav, from sav,
    umbuchung*, *übertrag*, *uebertrag*, eigene* konto, eigenüberweisung, tagesgeld*, sparkonto,
    festgeld*, virement interne, vir interne, compte à compte, livret, compte épargne, giroconto,
    girofondi, traspaso, cuenta* propia*, entre cuentas, entre contas, mesma titularidade,
    poupança, eigen rekening*, spaarrekening, interne overboeking, kruispost*, egen överföring,
    ege* konto*, egna konton, mellan konton, mellom egne, mellem egne, oma siirto, omalle tilille,
    przelew własny, przelew wewnętrzny, vlastní* účt*, между счетами, между своими,
    собственн* средств*, свой счет, своего счета, між рахунками, між власними, власн* кошт*,
    власний рахунок, to payroll, from payroll, payroll ac*, wages account, tax account,
    vat account, from operating, to operating, lohnkonto, gehaltskonto, conto deposito,
    zakelijke rekening, betaalrekening, sparekonto, opsparing*, säästötili*, konto oszczędnościowe,
    rachunek własny, spořicí* účt*, spořicí účet, saját száml*, átvezetés, virman, hesaplar aras*,
    du compte courant, vers compte courant, vom girokonto, auf girokonto, cont propriu,
    conturi proprii"""
# Any payment from one account to another.
TRANSFER = """sweep, transfer*, transf, tfr, trf, xfer, trsf, move*, top up, topup, funding,
    *überweisung*, *ueberweisung*, virement, vir, virt, bonifico, trasferimento, overboeking,
    overschrijving, överföring, overføring, overførsel, *siirto, przelew, převod,
    *utalás, havale, eft, μεταφορά, pix, ted, перевод*, переказ*, пополнение, поповнення"""
TO_OR_FROM = "to, from, auf, an, von, vom, vers, de, du, a, da, desde, naar, van, till, från"
EXCHANGE = """fx, forex, exchange*, conversion, convert*, devisen*, währungs*, umtausch, change,
    cambio, valuta*, växling, wissel*, przewalutowanie, конверт*, конверси*, обмен, обмін, валют*"""
ACCOUNTS = """account*, acct, acc, ac, a c, current, checking, chk, saving*, sav, saver, reserve*,
    deposit, business, main, operating, *konto*, *rekening*, compte, courant, épargne, conto,
    corrente, deposito, risparmio, cuenta, corriente, ahorro*, conta, tili*, rachun*, účet, счет*,
    рахун*, расчетн*, депозит*, účtu, *száml*, hesa*"""
CARD = """card*, crd, cc, visa, mastercard, *karte*, carte, cb, carta, tarjeta, tarj, cartão,
    *kaart*, *kort, karty, karta, *kortti*, карт*, 0000 xx* 0000"""  # the last is a masked number
# A credit card's bill, as the account that pays it has it.
CARD_BILL = """credit card*, credit crd, creditcard*, charge card, card repay*, card bill,
    card statement, card settlement, card balance, card services, company card, corporate card,
    commercial card, amex, american express, barclaycard, diners club, capital one, mbna,
    eurocard, airplus, visa rechnung, kartenrechnung,
    kreditkarte*, kartenabrechnung, visa abrechnung, carte de crédit, relevé carte, relevé cb,
    débit différé, carta di credito, saldo carta, estratto conto carta, tarjeta de crédito,
    tarjeta crédito, liquidación tarjeta, liquidación de tarjeta, recibo tarjeta, cartão de crédito,
    fatura cartão, fatura do cartão, kreditkort*, kredittkort*, kortfaktura, luottokort*,
    spłata karty, кредитн* карт*, погашен* карт*"""
# The same money, as the card's own statement has it.
REPAYMENT = f"""{CARD_REPAID}, thank*, repayment, autopay, auto pay, automatic payment,
    online payment, internet payment, mobile payment, direct debit, dd, *ausgleich*, einzahlung,
    lastschrift*, einzug,
    danke, règlement reçu, prélèvement, merci, addebito in c c, grazie, gracias,
    pagamento efetuado, pagamento de fatura, obrigado, incasso, bedankt, indbetaling, tack, takk,
    spłata, splata, погашение, погашення"""
PAYMENT = """payment*, pymt, pmt, epay*, pay, paid, zahlung*, paiement, règlement, pagamento, pago,
    betaling, betalning, maksu, płatność, wpłata, wplata, platba, платеж*, платіж, оплата"""
PURCHASE = """card payment to, purchase, pos, debit card, visa debit, contactless, kartenzahlung,
    paiement carte, paiement cb, paiement par carte, achat, acquisto, compra, pago con tarjeta,
    betaalautomaat, kortköp, покупка, deb"""
# A payment that did not get through. The bank's reason often follows, in any words.
BOUNCED = """returned, unpaid, rejected, bounced, recalled, rücklastschrift, rücküberweisung,
    rückbuchung, rückläufer, rejet*, impayé, insoluto, respinto, devuelt*, devolvid*, terugboeking,
    storneren, stornering"""
REFUND = f"""{BOUNCED}, refund*, rfnd, rfd, return*, reversal, reversed, chargeback, credit note,
    credit memo, credit voucher, overpayment, *erstattung*, rückzahlung, teilgutschrift, rückgabe,
    retour*, storno*, rembours*, remb, rbt, avoir, annulation, rimborso, reso, nota di credito,
    reembolso, devolución, nota de crédito, devolução, estorno, terugbetaling, terugstorting,
    teruggave,
    restitutie, creditnota, återbetalning, återköp, kreditfaktura, kreditnota, retur,
    tilbakebetaling, tilbagebetaling, refusjon, refusion, palautus, hyvitys, zwrot, vratka, vrácení,
    dobropis, visszatérítés, iade*, rambursare, επιστροφή, возврат*, повернення"""
# What someone else is owed or pays, and what the bank earns or pays.
BILLED = """inv, invoice*, sale, sales, customer, client, interest, fee, fees, dividend, cashback,
    reward*, rechnung*, re nr, rg, kunde*, *zins*, *gebühr*, *entgelt, facture, fact, intérêts,
    frais, fattura, fatt, interessi, commission*, factura, cliente, intereses, comisión, factuur,
    klant, rente, faktura, ränta, avgift, lasku, odsetki, prowizja, úrok*, poplatek, juros, tarifa,
    процент*, комисси*, комісія"""
# Dealings with someone else, unless they are what money is moved between own accounts for.
PURPOSE = """salary, wages, payroll, rent, loan, gehalt, lohn, miete, salaire*, loyer, stipendio,
    nómina*, alquiler, huur, зарплат*, аренд*"""
TRADE = f"{BILLED}, {PURPOSE}"
COMPANY = "ltd, limited, plc, llc, llp, inc, gmbh, ag, kg, sarl, srl, sl, bv"
_FILLER = """euro, dollar, sterling, own, to, from, for, of, the, and, by, via, on, at, in, out,
    ref, reference, no, nr, your, our, my, online, internet, mobile, bank*, faster, fp, fpi, fpo,
    bacs, bgc, chaps, ach, wire, sepa, dd, so, standing order, debit, credit, received, sent,
    ending, funds, monthly, partial, part, full, xx*, ltd, limited, plc, llc, llp, inc, co, corp,
    gmbh, ag, kg, sa, sarl, sas, srl, spa, sl, bv, nv, ab, as, oy, ooo, hotel, cafe, restaurant,
    www, com, paypal, sq, sumup, an, auf, von, vom, zum, zur, für, aus, der, die, das, ihre, vielen,
    gutschrift, dauerauftrag, abrechnung, de, du, des, la, le, les, vers, au, sur, reçu, émis, prlv,
    votre, da, di, del, dal, per, verso, el, desde, por, para, do, van, naar, het, till, från, til,
    fra, na, на, со, по, за, от, из, для, від, до, ооо, тов, ип, фоп, gbp, eur, usd, chf, sek, nok,
    dkk, pln, cad, aud, jpy, abono, con, mit, met, avec, par, with, item, re, incoming, outgoing,
    withdrawal, eingang, bijschrijving, storting, insättning, uttag, innskudd, accredito,
    versamento, versement, ingreso, recebid*, recibid*, uznanie, vklad, příchozí, odchozí, jóváírás,
    gelen, giden, you, web, balance, saldo, previous, erhalten, besten, dank, задолженност*,
    зачисление, поступление, зарахування"""

# All that says nothing of who the other party is.
NO_NAME = ",".join(
    (
        *(OWN, CARD_BILL, REPAYMENT, PURCHASE, REFUND, TRANSFER, EXCHANGE),
        *(ACCOUNTS, CARD, PAYMENT, TRADE, _FILLER),
    )
)


def folded(text: str) -> str:
    """SQL for a text's words and numbers in lower case, with no accents, each between spaces.

    Two spaces part them, so that neighbouring phrases can both be found.
    """
    tokens = rf"regexp_extract_all(strip_accents(lower({text})), '\pL+|\d+')"
    return f"concat(' ', array_to_string({tokens}, '  '), ' ')"


def pattern(listing: str) -> str:
    """SQL for a regular expression that finds the phrases in folded text, the longest first."""
    longest_first = sorted(phrases(listing), key=lambda phrase: -phrase.count(" "))
    choices = "|".join(longest_first).replace(" ", "  ").replace("*", "[^ ]*")
    return f"strip_accents(' (?:{choices}) ')"


def says(listing: str, text: str = "text") -> str:
    return f"regexp_matches({text}, {pattern(listing)})"
