"""Parts of a link's reason. Later steps know a link's kind by the first three."""

OTHER_CURRENCY = "different currencies"
RUN = "payment run"
RATE = "exchange rate"  # which does not bear a link out

DAYS = """CASE WHEN days = 0 THEN 'paid the same day'
    ELSE 'paid ' || abs(days) || if(abs(days) = 1, ' day ', ' days ')
        || if(days > 0, 'later', 'earlier')
END"""
