"""The words of the made-up organisation. Categories that are easily confused are neighbours."""

from typing import NamedTuple


class Category(NamedTuple):
    name: str
    usual_amount: int
    trades: list[str]  # as found in suppliers' names
    goods: list[str]


_TABLE = """
Stationery; 60; Office,Paper; copier paper,toner,envelopes,pens and pads,office supplies,labels
Printing; 350; Print,Press; leaflets,posters,business cards,toner,annual report,banners,labels
Advertising; 1200; Media,Creative; press advert,radio campaign,banners,job advert,leaflets,design
Recruitment; 2200; Recruitment,People; job advert,placement fee,background checks,search fee
Agency staff; 900; Staffing,People; temp cover,timesheet,locum hours,placement fee,night shift
Consultancy; 4200; Consulting,Partners; advisory work,feasibility study,review,workshop,day rate
Legal fees; 1900; Solicitors,Partners; legal advice,counsel fee,conveyancing,court fee,review
Audit; 3100; Accountants,Partners; audit fee,tax advice,year end accounts,stock count,valuation
Insurance; 2600; Insurance,Brokers; premium,liability cover,policy renewal,excess,fleet cover
Training; 480; Training,Academy; course fee,workshop,first aid course,exam fee,conference
Subscriptions; 210; Publishing,Institute; membership,journal,annual renewal,conference,books
Software; 1300; Software,Systems; licences,cloud hosting,annual renewal,support plan,upgrade
Computers; 850; Computers,Systems; laptops,monitors,cables,server parts,printer,handsets,upgrade
Telephones; 190; Telecom,Networks; line rental,mobile bill,broadband,handsets,call charges,cables
Electricity; 1100; Energy,Power; electricity,meter reading,standing charge,street lighting
Gas; 800; Energy,Gas; gas supply,meter reading,standing charge,heating oil,cylinders
Water; 300; Water,Utilities; water rates,sewerage,meter reading,drainage,standing charge
Rent; 3800; Estates,Properties; rent,service charge,lease,ground rent,storage unit,room hire
Building repairs; 640; Builders,Maintenance; roof repair,boiler service,call out,glazing,drainage
Construction; 14000; Construction,Builders; valuation,groundworks,extension,retention,resurfacing
Materials; 270; Merchants,Timber; timber,cement,paint,fixings,gravel,pipes and valves,glazing
Grounds; 520; Landscapes,Nurseries; grass cutting,tree surgery,plants,fencing,gravel,weed control
Cleaning; 380; Cleaning,Hygiene; office cleaning,window cleaning,deep clean,paper towels,laundry
Waste; 450; Recycling,Environmental; skip hire,waste collection,shredding,tipping,bin rental
Security; 950; Security,Alarms; guarding,alarm monitoring,call out,keys and locks,night shift
Equipment hire; 560; Hire,Plant; digger hire,scaffolding,generator,copier lease,van hire,marquee
Vehicles; 410; Motors,Garage; tyres,vehicle service,spare parts,van lease,windscreen,call out
Fuel; 330; Fuels,Oil; diesel,fuel card,petrol,lubricants,heating oil,charging
Freight; 140; Logistics,Couriers; courier,pallet delivery,postage,removals,storage unit,carriage
Travel; 170; Travel,Cars; rail tickets,taxi,flights,hotel,coach hire,van hire,parking
Catering; 230; Catering,Foods; buffet lunch,groceries,coffee,school meals,room hire,milk
Medical supplies; 310; Medical,Healthcare; gloves,dressings,first aid kits,test kits,paper towels
"""
CATEGORIES = [
    Category(name, int(amount), trades.split(","), goods.split(","))
    for name, amount, trades, goods in (line.split("; ") for line in _TABLE.strip().splitlines())
]


def _listed(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


VAGUE_GOODS = _listed("""goods supplied, services, as per quote, monthly account, sundries, charges,
    balance due, as agreed, order, supplies, works, various items""")
NOT_SPENDING = _listed("""internal transfer, deposit held, loan repayment, payroll advance,
    recharge to partner, petty cash top up, VAT settlement, pension contribution, test entry,
    investment placed, client money, suspense""")
SYLLABLES = _listed("""ab, al, ash, bar, bel, ber, bram, brook, cal, car, cor, dal, dan, den, el,
    fair, fen, field, fin, ford, gar, glen, gra, ham, har, hol, ing, is, jen, kel, kin, lan, ley,
    lin, lum, mar, mer, mont, nor, oak, os, pel, pen, ram, red, ros, sel, shaw, sta, ston, thor,
    ton, tre, ul, val, ven, wes, wick, wil, win, wood, yar, zen, mül""")
ANY_TRADE = _listed("Services, Group, Solutions, Supplies, Trading, Direct, & Sons, International")
PLACES = [
    f"{name} {kind}"
    for name in _listed("""Northgate, Riverside, Hillcrest, Station Road, Mill Lane, Harbour,
        Parkview, Old Town, Eastfield, Kingsway, Meadow, Castle Street, Abbey, Westmoor, Quarry""")
    for kind in _listed("depot, office, school, clinic, library, centre")
]
COST_CENTRES = [f"CC{number}" for number in range(110, 710, 10)]
