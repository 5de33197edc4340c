"""What exports call each field.

In English, Russian, Ukrainian, Swedish, German, Dutch, French, Italian, Spanish and Portuguese,
with the commonest headers of some twenty other languages.
"""

from typing import NamedTuple


class HeaderWords(NamedTuple):
    names: dict[int, str]  # whole headers, by rank
    words: dict[int, str]  # words within a header; the first listing that matches gives the rank
    never: str = ""  # words that rule out a header which is not one of the names
    lowered: tuple[tuple[int, str], ...] = ()  # words that hold such a header down to a rank


_BALANCE = """balance, bal, *saldo*, *kontostand, solde, остаток, залишок, баланс, behållning,
    guthaben, *balance, zůstatek, zostatok, egyenleg, sold, bakiye, jääk, likutis, atlikums,
    υπόλοιπο, салдо, *残高, *余额, *餘額, *잔액, số dư, יתרה"""
TAX_AND_FEES = """vat, tax, gst, fee, fees, commission*, discount, mwst, ust, *steuer, gebühr*,
    moms, avgift, btw, tva, frais, iva, imposta, comisión, comissão, ндс, пдв, комисси*, комісі*,
    cashback, кэшбэк*, кешбек*, бонус*, округлен*, gebyr*, prowizja, opłata, poplatek, 手续费,
    手数料"""
_CODES = """id, code, no, nr, num, number, *nummer, numero, ref, reference, код, номер, инн, кпп,
    бик, єдрпоу, iban, bic, swift, blz, cnpj, cpf, nif"""
_DATE = """date, *datum, data, fecha, дата, *dato"""
_NOT_A_NAME = """amount, currency, fee, phone, email, mail, url, website, logo, street, town,
    county, region, province, location, group, class*, size, rating, industry, sector, mcc, terms,
    note*, message, memo, verified, flag, indicator, sme, iin, адрес, город, страна, сумма, валюта,
    adress*, land, ort, stadt, pays, ville, indirizzo, dirección, endereço, betrag, belopp,
    bedrag"""
_NOT_MONEY = f"""{_BALANCE}, {TAX_AND_FEES}, {_CODES}, {_DATE}, limit, rate, count, quantity, qty,
    percent*, budget*, outstanding, cumulative, running, ytd, курс, количество"""

# Parts of an order's price.
_EXTRAS = """shipping, handling, insurance, versand*, versicherung*, envío, envio, livraison,
    spedizione, verzend*"""

# Marks an amount, or a currency, as the other side of an exchange.
FOREIGN = """original*, orig, foreign, local, francs, instructed, ursprung*, ursprüng*, fremd*,
    origine, oorspr*, utländsk*, utl, валюте операции, валюті операції, валюті транзакції,
    валюта операции, валюта операції, валюта транзакції, target, counter value, fx, originaria,
    extranjera, estrangeira, étrangère, estera, vreemde, původní, w walucie, oryginaln*,
    currency amount, valutabel*"""

# Headers that only an export of card payments has, and those that only a bank's has.
CARD = """card, cardholder, mcc, карты, карта, картки, картка, karte*, kreditkarte*, carte, carta,
    tarjeta, cartão, kortnummer, kaartnummer"""
BANK = """value date, valutadatum, valutadag, wertstellung*, rentedatum, date de valeur,
    date valeur,
    data valuta, fecha valor, f valor, data valor, валютирования, tegenrekening*, buchungstag"""

# Headers and titles that give an account's number, and whose account it is.
ACCOUNT = """account, acct, a/c, iban, bban, *konto*, *rekening*, compte, conto, cuenta, conta,
    счет, счета, счету, рахунок, рахунку, rachun*, účet, účtu, protiúč*, tili*"""
OTHER_PARTY = """counter*, contra*, other party, partner*, payee, beneficiar*, recipient, creditor,
    supplier, vendor, destination, target, to, gegen*, *empfänger*, zahlungsbeteiligter, tegen*,
    mottagar*, til, contrepartie, bénéficiaire, controparte, destino, получател*, контрагент*,
    корреспондент*, кореспондент*, отримувач*, kontrahenta, odbiorcy, protiúč*, saajan"""
PAYER = "payer, debtor, from, sender, auftraggeber*, плательщик*, платник*, avsändar*, fra"

# The header of an amount that has its fees in it, and the headers of trades, whose amounts do too.
AFTER_FEES = "net, netto, neto, líquido, нетто, total, totale, incl*, inkl*, settle*"
TRADE = "symbol, ticker, isin, cusip"

# Headers that show a table to be a list of spending.
SUPPLIER = """supplier*, vendor, creditor, invoice, поставщик, постачальник, leverantör, lieferant,
    kreditor, leverancier, fournisseur, fornitore, proveedor, fornecedor"""
# Headers whose few words say who, where, what for or how, and never which way.
ATTRIBUTE = """site, branch, office, location, place, region, area, zone, district, country, city,
    town, store, shop, plant, depot, building, property, campus, school, ward, entity, company,
    organi*, body, business, legal, unit, division, depart*, dept, directorate, section, team,
    group, family, function, service*, cent*, cc, fund*, grant, donor, program*, project, job,
    campaign, activity, product, brand, segment, sector, channel, portfolio, budget, class*, tag*,
    label*, owner, manager, approv*, author*, employee, staff, person, member, user, by, name,
    client, customer, contract, method, mode, means, via, terms, source, bank, ledger, journal,
    book, head*, nominal, code, expense*, expenditure, spend*, cost*, item, tax, vat, priority,
    status, state, stage, period, month, quarter, year, week, day, frequency, batch, zone, timezone,
    language, restrict*, export*, file, version, system, филиал, отдел, подразделение, проект,
    статья, организация, объект, город, страна, цфо, способ, філія, відділ, підрозділ, проєкт,
    стаття, avdelning, kostnadsställe, projekt, enhet, ort, land, betalsätt, *stelle, kosten*,
    abteilung, standort, filiale, bereich, werk, gesellschaft, mandant, zahlungs*, zahlart,
    afdeling, vestiging, locatie, betaal*, projet, agence, établissement, pays, ville, moyen, fond*,
    sede, reparto, progetto, commessa, metodo, modalità, sucursal, proyecto, delegación, forma,
    medio, filial, projeto, setor, unidade, ministry, agency, faculty, hospital, clinic, hotel,
    restaurant, warehouse, factory, vehicle, market, territory, subsidiary, firm, practice, lab,
    course, event, theme, scheme, initiative, phase, task, role, level, tier, grade, sponsor,
    partner, requester, buyer, purchaser, holder, colour, color, line, stream, pillar, purpose,
    reason, dimension, tracking, *träger"""

# "Amount" in the languages whose attributes are listed above.
AMOUNT_IN_KNOWN_LANGUAGE = """amount, amt, value, total, net, gross, sum, cost, spend, paid, сумма,
    сума, *belopp, *betrag, *bedrag, montant, importo, importe, monto, valor"""

HEADER_WORDS = {
    "paid_on": HeaderWords(
        {
            100: """paid on, date paid, paid date, paid at, payment date, date of payment, pay date,
                payout date, check date, cheque date, дата платежа, дата оплаты, дата платежу,
                дата оплати, betaldatum, betalningsdatum, betalningsdag, zahlungsdatum, zahldatum,
                betaaldatum, date de paiement, date de règlement, data pagamento, data di pagamento,
                fecha de pago, fecha pago, data de pagamento, data do pagamento, betalingsdato,
                maksupäivä, data płatności, datum platby, data plății, ödeme tarihi, 支付时间,
                付款时间, 支払日""",
            95: """date, datum, data, fecha, дата, dato, date time, date and time, дата и время,
                tarih, kuupäev, datums, päivämäärä, päivä, pvm, dátum, ημερομηνία, tanggal, ngày,
                日期, 日付, 年月日, 날짜, תאריך, التاريخ""",
            90: """transaction date, transaction time, trans date, txn date, date of transaction,
                operation date, дата операции, дата совершения операции, дата и время операции,
                дата операції, дата і час операції, дата i час операції, дата транзакции,
                transaktionsdatum, transaktionsdag, transactiedatum, date op, date opération,
                date d'opération, date de l'opération, date de transaction, data operazione,
                fecha operación, fecha de operación, f operación, data da operação, data operação,
                data movimento, data mov, data da transação, umsatzdatum, data transakcji,
                data operacji, datum transakce, datum provedení, transaksjonsdato, transaktionsdato,
                tapahtumapäivä, tranzakció dátuma, data tranzacției, işlem tarihi,
                ημερομηνία συναλλαγής, tanggal transaksi, ngày giao dịch, 交易时间, 交易日期,
                交易日, 交易创建时间, 取引日, お取引日, 利用日, ご利用日, 거래일시, 거래일자,
                거래일, uitvoeringsdatum, date d'exécution, abschlussdatum, köpdatum,
                fecha de transacción, fecha del movimiento, trade date, getätigt am,
                purchase date, einkaufsdatum, datum verrichting, date processed""",
            80: """booking date, book date, booked, booked on, booked at, posting date, posted date,
                pstng date, post date, posted, date posted, entry date, completed date,
                date completed, buchung, buchungstag, buchungsdatum, bokföringsdag, bokföringsdatum,
                bokförd, bokfört, bokf dag, reskontradatum, boekdatum, boekingsdatum,
                date comptable, date de comptabilisation, f contable, data contabile,
                data registrazione, fecha contable, data lançamento, data de lançamento,
                дата проводки, дата проведення, booking, finished on, completed on, completed at,
                settled at, data księgowania, datum zaúčtování, dátum zaúčtovania, bogføringsdato,
                bogført, bokføringsdato, bokført, bokført dato, kirjauspäivä, könyvelés dátuma,
                记账日期, 入账日期, completion time, ecriture date, verbucht am, gebucht am""",
            55: "day, dag, tag, jour, giorno, día, dia, день, when, timestamp, time, created, paid",
            45: """valuta, wertstellung, valutadag, f valor, created at, created on, arvopäivä,
                értéknap, valör, utc time""",
        },
        {
            65: "payment date, paid date, transaction date, booking date",
            60: f"{_DATE}, datum*, dt, datetime, buchungstag, wertstellung*, paid on",
        },
        never="birth, geburt*, рождения, expiry",
        lowered=(
            (
                41,
                """due, fällig*, förfallo*, verval*, échéance, scadenza, vencim*, срок, period*,
                updated, created, modified, export*, report*, statement, выписки, ship*, deliver*,
                release, closing, travel, arrival, departure""",
            ),
            (43, "invoice, doc, rechnung*, faktura*, factu*, fattura, fatura, order, счета"),
            (
                45,
                """value, val, valuta*, wertstellung*, valeur, valor, rentedatum, валютирования,
                rentedato, waluty, valuty, available, settlement, clearing, interest,
                verrekening""",
            ),
        ),
    ),
    "amount": HeaderWords(
        {
            100: """сумма пересчитанная в валюту счета, сумма в валюте счета, сумма в валюте карты,
                сума в валюті рахунку, сума в валюті картки, amount in account currency,
                suma sąskaitos valiuta, částka v měně účtu, kwota w walucie rachunku,
                betrag in kontowährung""",
            90: """amount, amt, amount paid, paid amount, payment amount, transaction amount,
                payment value, transaction value, net amount, gross amount, total amount,
                amount net, amount gross, net value, gross value, billing amount, net, gross, total,
                check amount, cheque amount, amount amount, valor pago, importo pagato,
                importe pagado, montant payé, sum, value, spend, total paid, amount value,
                transaction amount amount, сумма, сумма операции, сумма платежа, сума,
                сума операції, сума платежу, belopp, summa, betrag, umsatz, summe, brutto, netto,
                bruttobetrag, nettobetrag, gesamtbetrag, bedrag, transactiebedrag, totaal, montant,
                montant ttc, montant ht, somme, importo, ammontare, totale, importe, monto, valor,
                montante, quantia, beløb, beløp, kwota, objem, částka, čiastka, suma, összeg, tutar,
                määrä, znesek, iznos, ποσό, jumlah, số tiền, 金额, 金額, 交易金额, 利用金額,
                ご利用金額, 금액, 거래금액, סכום, المبلغ, bruto, neto, brut, lordo, líquido""",
            55: """paid, payment, cost, price, spent, spending, expenditure, expense, charge,
                money, wert, cantidad, стоимость, итого, всего""",
        },
        {
            60: """amount*, amt, value, total, spend, сумма, сума, *belopp, *betrag, umsatz,
                *bedrag, montant, importo, importe, monto, valor, montante, *beløb, *beløp, kwota,
                částka, čiastka, suma, summa, összeg*, tutar*, määrä, iznos, ποσό, 金额, 金額""",
        },
        never=_NOT_MONEY,
        lowered=((41, f"{FOREIGN}, po, contract, award*, refunded, {_EXTRAS}"),),
    ),
    "debit": HeaderWords(
        {
            90: """debit, debits, dr, paid out, money out, out, outflow, withdrawal, withdrawals,
                дебет, расход, расходы, списание, списано, витрати, видаток, списання, uttag, ut,
                debet, soll, ausgang, ausgabe, ausgaben, belastung, af, uit, débit, dépenses, dare,
                addebiti, addebito, uscite, debe, cargo, cargos, débito, débitos, saída, saídas,
                ut fra konto, ut av konto, hævet, uttak, obciążenia, wydatki, výdaj, výdaje,
                terhelés, borç, otot, deebet, χρέωση, 支出, 支出金额, 借方, 出金, 出金額, 出金金額,
                お引出し, お支払金額, 支払い金額, 출금, 출금액, חובה, مدين, decrease, sorties,
                retrait, retraits, egreso, egresos, withdrawn, sent""",
            60: "payments, spent, charges, expense, expenses, lastschrift, gastos, retiros",
        },
        {
            60: """debit, withdrawal*, paid out, money out, дебет*, расход*, списан*, soll,
                belastung*, debet, addebit*, debito*, debits, cargo*, retiro*, saída*, uscit*,
                uttag*, ausgabe*, ausgäng*, abgang, afschrijving*, outgoing*, витрат*, видат*,
                lastschrift*, obciąż*, débit*, prelievi, ausgehend*, uitgaand*, utgående, sortant*,
                исходящ*, 支出*, 出金*, 출금*"""
        },
        never=f"{_NOT_MONEY}, card, account, счет",
    ),
    "credit": HeaderWords(
        {
            90: """credit, credits, cr, paid in, money in, in, inflow, deposit, deposits, кредит,
                приход, поступление, поступления, поступило, зачисление, надходження, зарахування,
                прихід, insättning, kredit, haben, eingang, einnahme, einnahmen, gutschrift, bij,
                crédit, recettes, avere, accrediti, accredito, entrate, haber, abono, abonos,
                crédito, créditos, entrada, entradas, inn, inn på konto, indsat, innskudd, uznania,
                wpływy, příjem, příjmy, jóváírás, alacak, panot, kreedit, πίστωση, 收入, 收入金额,
                存入, 贷方, 入金, 入金額, 入金金額, お預入れ, お預り金額, 預かり金額, 입금, 입금액,
                זכות, دائن, increase, entrées, dépôt, dépôts, ingreso""",
            60: "receipts, received, income, refunds, lodgements, доход, ingresos, depósitos",
        },
        {
            60: """credit, deposit*, paid in, money in, кредит*, приход*, поступлен*, зачислен*,
                haben, gutschrift*, kredit, accredit*, credito*, credits, abono*, depósito*,
                entrada*, entrat*, insättning*, einnahme*, eingäng*, zugang, bijschrijving*,
                incoming*, надходжен*, зарахуван*, uznani*, versamenti, eingehend*, inkomend*,
                inkommande, entrant*, входящ*, 收入*, 入金*, 입금*"""
        },
        never=f"{_NOT_MONEY}, card, account, счет",
    ),
    "direction": HeaderWords(
        {
            90: """direction, sign, d/c, c/d, d/k, dr/cr, cr/dr, debit/credit, credit/debit,
                debit or credit, credit or debit, cdt dbt ind, in/out, af bij, bij/af, debet/credit,
                debet/kredit, s/h, soll/haben, sens, débit/crédit, segno, dare/avere, d/a, d/h,
                debe/haber, signo, débito/crédito, д/к, дт/кт, дебет/кредит, приход/расход,
                направление, напрям, +/-, income/expense, 收/支, 收支, 借贷, 借贷标志, 収支, 입출금,
                b/a, borç/alacak, suunta, kierunek, směr, richtung, richting, riktning, sentido,
                dirección""",
        },
        {80: "dr cr, cr dr, af bij"},
        never="""card, method, funding, account, карты, karte*, carte, carta, tarjeta, cartão,
            payment type""",
    ),
    "balance": HeaderWords(
        {90: "balance, running balance, saldo, kontostand, solde, остаток, залишок"},
        {60: _BALANCE},
        never=f"""{_DATE}, sheet, currency, due, outstanding, opening, begin*, start*, anfang*,
            initial, inicial, входящ*, валюта, {TAX_AND_FEES}, impact, auswirkung""",
    ),
    "currency": HeaderWords(
        {
            90: """currency, currency code, ccy, cur, curr, валюта, валюта счета, код валюты,
                валюта рахунку, valuta, währung, waehrung, whg, munt, muntsoort, valutacode,
                valutakod, wkz, monn, devise, monnaie, divisa, moneda, moeda, waluta, měna,
                valuutta, valuuta, valiuta, pénznem, devizanem, para birimi, döviz, νόμισμα,
                mata uang, 币种, 货币, 幣別, 通貨, 통화, מטבע, iso currency code"""
        },
        {
            60: """currency, ccy, валюта, *währung, *waehrung, valuta, devise, divisa, moneda,
            moeda, waluta, měna, munt, valiuta, *币种"""
        },
    ),
    "payee": HeaderWords(
        {
            90: """payee, payee name, supplier, supplier name, vendor, vendor name, beneficiary,
                beneficiary name, recipient, recipient name, merchant, merchant name, creditor,
                creditor name, counterparty, counterparty name, paid to, получатель, контрагент,
                поставщик, наименование получателя, наименование контрагента, отримувач, одержувач,
                постачальник, mottagare, betalningsmottagare, leverantör, empfänger, empfaenger,
                zahlungsempfänger, begünstigter, lieferant, kreditor, begunstigde, ontvanger,
                leverancier, tegenpartij, naam tegenpartij, bénéficiaire, fournisseur, tiers,
                beneficiario, fornitore, controparte, proveedor, destinatario, fornecedor,
                favorecido, tercero, acreedor, adjudicatario, credor, creditore,
                tegenrekeninghouder, recipt name, destinataire, modtager, mottaker, saaja,
                saaja/maksaja, saaja/maksja, odbiorca, nadawca/odbiorca, kontrahent,
                dane kontrahenta, příjemce, název protiúčtu, název protistrany, kedvezményezett,
                alıcı, gavėjas, saņēmējs, 交易对方, 对方户名, 收款人, 取引先, 支払先, 利用店名,
                가맹점명, target name, händler, commerçant, esercente, comercio, estabelecimento,
                other party, contact, contact name, saajan nimi, seller, handelaar""",
            55: """name, name 1, naam, namn, nom, nome, nombre, naam / omschrijving, company, party,
            to, navn, nimi, nazwa, název""",
        },
        {
            60: """payee, supplier*, vendor, beneficiar*, recipient, merchant, creditor,
                counterparty, counter party, partner*, получател*, контрагент*, отримувач*,
                одержувач*, кореспондент, корреспондент, contrepartie, *mottagare, leverantör*,
                *empfänger*, *empfaenger*, begünstigte*, beguenstigte*, zahlungsbeteiligter,
                tegenpartij, bénéficiaire, fournisseur, fornitore, proveedor, fornecedor,
                favorecido, 利用店名*"""
        },
        never=f"""{_CODES}, type, post*, zip, address, city, country, account, bank, category, vat,
            счет, рахунок, банк*, konto*, status, state, статус, statut, stato, estado, {_DATE},
            {_NOT_A_NAME}""",
    ),
    "description": HeaderWords(
        {
            90: """description, purpose, narrative, narration, memo, details, particulars,
                transaction description, transaction details, назначение платежа, назначение,
                описание, описание операции, призначення платежу, призначення, опис, опис операції,
                деталі операції, beskrivning, verwendungszweck, beschreibung, omschrijving,
                mededelingen, libellé, descrizione, causale, concepto, descripción, descrição,
                histórico, descritivo, descrizione operazione, buchungsdetails, forklaring,
                beskrivelse, tekst, selitys, selgitus, tytuł, tytuł operacji, opis, opis transakcji,
                popis, zpráva pro příjemce, közlemény, açıklama, detalii tranzacție, detalii,
                paskirtis, περιγραφή, keterangan, 摘要, 商品, 商品说明, 商品名称, 交易说明, 内容,
                取引内容, 적요, transaction remarks, viesti, poznámka, melding, opis operacji, 备注,
                メモ, detalhes, specifikation, dettagli, tytułem, umsatztext, paaiškinimai""",
            75: """text, label, comment, comments, note, notes, message, remarks, transaction,
                комментарий, примечание, коментар, meddelande, rubrik, buchungstext, bemerkung,
                title, reason, desc, justification, avisierungstext, vwz1, oggetto,
                motif, objet, communication, detalle, lançamento, subject, betreff, item title,
                items, artikelbezeichnung, toelichting, zpráva, booking text""",
        },
        {
            60: """descri*, purpose, narrative, details, remittance, назначение, описание,
                призначення, verwendungszweck*, beschreibung*, omschrijving*, mededeling*, libellé,
                concepto"""
        },
        never=f"{_CODES}, {_DATE}",
    ),
    "id": HeaderWords(
        {
            100: "id, transaction id, payment id, order id, payout id",
            90: """transaction number, transaction no, transaction reference, transaction ref,
                payment number, payment no, payment reference, payment ref, record id, entry id,
                номер документа, номер операции, номер платежа, № документа, № док, belegnummer,
                belegnr, transaktionsnummer, transaktions id, verifikationsnummer, volgnr,
                transactienummer, transactiereferentie, numéro de pièce, numero documento,
                número de documento, número do documento, идентификатор, transaction code,
                transaktionscode, txid, txn id, nr transakcji, id pohybu, id transakce,
                arkistointitunnus, 交易单号, 交易号""",
            75: """reference, ref, reference number, reference no, document number, doc no, number,
                invoice number, invoice no, invoice, invoice id, invoice ref, inv no, bill number,
                bill no, rechnung, rechnungsnummer, rechnungsnr, faktura, fakturanummer, fakturanr,
                factuur, factuurnummer, facture, n° facture, numéro de facture, fattura,
                numero fattura, factura, número de factura, fatura, voucher, voucher number,
                order number, operation number, номер, референс, референс проводки, referens,
                referenz, referentie, kenmerk, référence, riferimento, referencia, documento,
                número, nummer, num, nº factura""",
        },
        {30: "ref, reference, id, number, no, номер, *nummer"},
    ),
    "account": HeaderWords(
        {
            90: """account, account number, account no, bank account, account id, счет,
                номер счета, рахунок, номер рахунку, konto, kontonummer, auftragskonto,
                iban auftragskonto, rekening, rekeningnummer, iban/bban, compte, numéro de compte,
                conto, numero conto, cuenta, número de cuenta, conta, número da conta""",
            60: "iban, account name, account code",
        },
        {30: "account, счет*, рахун*, *konto*, rekening*, compte, conto, cuenta, conta"},
    ),
    "category": HeaderWords(
        {
            90: """category, категория, категорія, kategori, kategorie, categorie, categoria,
                category name, expense category, spend category, spending category,
                категория расходов, категорія витрат"""
        },
        {
            60: "category, категория, категорія, *kategori, *kategorie, *categorie, categoria",
            35: "*categor*, *kategori*, категор*",
            30: "expense* type, expenditure type, статья, стаття, kostenart, kostensoort",
            20: "account name, account description, nominal, subjective, class*, heading",
            10: "type, expense*, group, cost cent*",
        },
        never=f"{_CODES}, {TAX_AND_FEES}, supplier, vendor, sub",
    ),
    "fee": HeaderWords(
        {
            90: """fee, fees, fee amount, commission, transaction fee, bank fee, bank charge,
                комиссия, комісія, avgift, gebühr, gebühren, entgelt, kosten, frais, commissione,
                commissioni, tariffa, costo, comisión, comisiones, tarifa, taxa, comissão, gebyr,
                opłata, prowizja, poplatek, 手续费""",
        },
        {
            60: """fee, fees, commission*, комисси*, комісі*, *avgift*, *gebühr*, transactiekosten,
                frais, comisión, comisiones, comissão"""
        },
        never=f"""{_CODES}, {_DATE}, currency, валюта, währung, rate, percent*, type, after, before,
            net, incl*, excl*, vat, tax, *schlüssel, key""",
    ),
    # The type of an entry, such as "Card payment" or "Refund".
    "kind": HeaderWords(
        {
            90: """type, kind, transaction type, trans type, txn type, entry type, record type,
                operation, operation type, movement, movement type, activity type, action, flow,
                cash flow, тип, вид, тип операции, вид операции, операция, тип операції, typ,
                transaktionstyp, art, umsatzart, umsatztyp, buchungsart, transaktionsart, vorgang,
                soort, mutatiesoort, transactietype, type d'opération, type de transaction, nature,
                tipo, tipologia, tipo operazione, tipo movimento, tipo de movimiento, movimiento,
                tipo de operación, tipo de transacción, tipo de transação, natureza, rodzaj,
                typ transakcji, typ operacji, laji, tapahtumalaji, típus, işlem tipi, mark, marker,
                flag, indicator, ind, side, way"""
        },
        {},
    ),
    # Names the part of an account that has a balance of its own.
    "pocket": HeaderWords(
        {90: "product, produkt, produit, producto, prodotto, wallet, pocket"}, {}
    ),
    # Says outright whether the row changed the balance.
    "impact": HeaderWords(
        {
            90: """balance impact, auswirkung auf guthaben, impact sur le solde, impatto sul saldo,
                repercusiones en el saldo, impacto no saldo, effect op saldo, saldoeffekt,
                влияние на баланс"""
        },
        {},
    ),
    # Only the payment's own status: "Receipt status" or "Merchant state" says nothing of the money.
    "status": HeaderWords(
        {
            90: """status, state, info, статус, стан, состояние, statut, état, stato, estado,
                estatus, situação, situación, zustand, stav, tila, durum, payment status,
                payment state, transaction status, transaction state, txn status, booking status,
                posting status, order status, payout status, transfer status, invoice status,
                bill status, check status, cheque status, document status, entry status,
                charge status, status code, status description, cleared status, статус операции,
                статус платежа, статус документа, статус транзакции, статус операції,
                статус платежу, стан операції, стан платежу, zahlungsstatus, buchungsstatus,
                umsatzstatus, transaktionsstatus, belegstatus, betalstatus, betalningsstatus,
                betaalstatus, betalingsstatus, transactiestatus, statut du paiement,
                statut de l'opération, statut de la transaction, état du paiement,
                état de l'opération, stato pagamento, stato del pagamento, stato operazione,
                stato movimento, estado del pago, estado de pago, estado de la operación,
                estado de la transacción, estado do pagamento, status do pagamento,
                status da transação, situação do pagamento, stan, status transakcji, stav transakce,
                staatus, statuss, állapot, státusz, stare, işlem durumu, κατάσταση, trạng thái,
                交易状态, 当前状态, 状态, 状態, ステータス, 상태, סטטוס, الحالة"""
        },
        {},
    ),
}
