"""Seeded, lifelike payments in two legs, with the truth about them."""
