"""Wordings that show which sign is money in, where a table's columns do not."""

# As a credit card's statement acknowledges its repayment.
CARD_REPAID = """thank you, thankyou, payment received, zahlung erhalten, ihre zahlung, vielen dank,
    zahlungseingang, paiement reçu, votre paiement, votre règlement, pagamento ricevuto,
    pago recibido, su pago, pagamento recebido, betaling ontvangen, inbetalning, innbetaling,
    automatique merci, paiement merci, règlement reçu, payment thank"""
# As a savings account has its deposits, which may be all its rows.
PAID_IN = """from a c, from acct, from account, from savings,
    transfer from, tfr from, trf from, xfer from, from current, from checking,
    interest earned, interest received, interest credit*, credit interest, gross interest,
    umbuchung von, übertrag von, überweisung von, habenzins*, zinsgutschrift, virement reçu,
    virement depuis, intérêts créditeurs, giroconto da, bonifico da, traspaso desde,
    transferencia recibida, overboeking van, överföring från, overføring fra, пополнение счета,
    incoming wire, incoming transfer, incoming payment, received from, received money, money in,
    eingang von, ontvangen van, bonifico ricevuto, transferência recebida, przelew przychodzący,
    příchozí platba, převod z, gelen havale, поступление, зарахування"""
# What a source is called, if its statements may well have nothing but deposits.
SAVINGS = """saving*, saver, tagesgeld*, festgeld*, sparkonto, sparekonto, spaar*,
    livret, épargne, ahorro*, risparmio, poupança, oszczędno*, spořicí, накопит*"""
# What a card's source is called, and how its statement words all that is no purchase.
CARD_NAMES = """*card, cards, cc, visa, amex, *karte, carte, cb, carta, tarjeta, cartão, *kaart,
    *kort, karta, карта, кредитка"""
CARD_CREDITS = f"""{CARD_REPAID}, *ausgleich*, automatic payment, autopay, repayment,
    direct debit payment, previous balance, vorig saldo, mes anterior, pago recibo, einzug,
    addebito in c c, spłata, погашение, refund*, return*, *gutschrift, *erstattung,
    rembours*, rbt, avoir, rimborso, storno, abono, reembolso, devolución, estorno, retour,
    terugbetaling, restitutie, återköp, zwrot, возврат*"""
# These tell only beside a running balance or a bank's columns, since a ledger may have them too.
MAY_BE_PAID_IN = """transfer, deposit, interest, umbuchung, *übertrag, *zinsen, gutschrift,
    virement, intérêts, giroconto, interessi, traspaso, intereses, overboeking, rente, överföring,
    ränta, overføring, insättning, innskudd, einzahlung, storting, versement, versamento, ingreso,
    wpłata, vklad, перевод, проценты"""
# These tell only where they are positive, since the account that repays a card has them too.
MAY_BE_CARD_REPAID = "*ausgleich*, automatic payment, autopay, repayment"
