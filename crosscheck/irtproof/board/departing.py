"""Departures from the model, in a board's words."""

from irtproof.departures.costs import DepartureCosts
from irtproof.report.digits import certainty_words, counted, listing

_NOUNS = {
    "true_bank": "the change in the items",
    "testlets": "the likeness of grouped items",
    "linking": "the error in the scale",
    "linking_other_way": "the error in the scale, were it to go the other way",
    "leak": "the leak",
    "calibration": "the error in the items' estimates",
}


def supposition(costs: DepartureCosts) -> str:
    asked = costs._departures
    who = "everyone" if asked.leak_reach == 1 else f"{certainty_words(asked.leak_reach)} of people"
    clauses = {
        "true_bank": "the items behave differently from what the item bank says",
        "testlets": "items in a group, such as those on one passage, tend to be answered alike",
        "linking": "the items were put on the scale with an error",
        "leak": f"{who} had the answers to {counted(len(costs.leaked_items), 'item')} beforehand",
    }
    return f"These counts suppose {listing([f'that {clauses[x]}' for x in asked.each_alone()])}."


def costliest(costs: DepartureCosts) -> str:
    if row := costs.costliest:
        return f"Taken one at a time, what adds the most errors is {_NOUNS[row.name]}."
    return ""
