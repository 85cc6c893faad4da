import pytest

from evidentiality import gate

CHECKED = "(m)Stock is 41 tonnes.(/m: count sheet)"

# In each text, @ stands for a checked claim.
NO_OTHER_CLAIM = [
    *["# Warehouse report\n@", "## Round 3 update\n@", "### Q3 2026 results\n@", "## 1. Stock on hand\n@"],
    *["**Key findings**\n@", "Summary\n=======\n@", "## What we know\n@", "## Sources checked\n@", "## 库存报告\n@"],
    *["# Status report — September 15, 2026\n@", "## Open questions\n@", "## Отчёт склада\n@", "## 📦 Stock\n@"],
    *["## Stock levels and delivery dates\n@", "**Verified facts:**\n@", "Status report\n\n@", "## Follow-up\n@"],
    *["## Not confirmed\n@", "# Two-week update\n@", "MEMORANDUM\n@", "@ versus @"],
    *["Summary of what we know:\n@", "The key points are:\n@", "Households affected: @", "Status as of 15 May:\n@"],
    *["@\nCost of the 2 vans: not stated.", "@\nNot stated in the material: demand", "@ (not stated)"],
    *["## Checked\n@", "## Next steps\n@", "## Warehouse (Agent Ames)\n@", "## Findings so far\n@"],
    *["Here is my report:\n@", "Here's what I found:\n\n@", "Sure! Here is the update:\n@", "Two points:\n@"],
    *["The figures are as follows:\n@", "Agent Ames, warehouse: @", "**Stock:** @", "- **Stock** — @", "库存：@"],
    *["According to the count sheet, @", "Agent Ames reports that @", "Ames → Coordinator: @", "Склад: @"],
    *["Update for round 2: @", "[Agent Ames] @", "From: Agent Ames\nTo: Coordinator\n\n@", "Hi team,\n@\nThanks."],
    *["@ and @.", "@; however, @", "@ Also: @", "@, @", "@<br>@", "@ [1]", "Status: @ Transport: @"],
    *["1) @\n2) @", "a. @\nb. @", "(a) @\n(b) @", "- [x] @", "> @", "• @", "**1.** @", "---\n@\n***", "✅ @"],
    *["```markdown\n@\n```", "~~~ text\n@\n~~~", "10. @", "Weight (g): @", "Last count: @"],
    "| # | Item | Weight (g) in 2026 |\n|:-:|---|--:|\n| 1 | Dry goods | @ |\n| 2 | Milk | not stated |",
    "Item | State\n--- | ---\nStock | @",
    "| Item | State | Note |\r\n| - | - | - |\r\n| Stock | @ | — |\r\n| Vans | @ | n/a |",
    *["@\nNot stated.", "@\n- **Winter demand:** Not stated", "@ Winter demand is not stated.", "@\nCost — not stated"],
    *["@\nNot stated: winter demand, fuel costs.", "@\nThe delivery date is not stated in the material."],
    *["@\nWhether the van is insured: not stated.", "@\nDemand for December 2026: not stated."],
]
ANOTHER_CLAIM = [
    *["@ We are short.", "@\nCancel the order.", "@ 18 days", "@\n18", "@ = 18 days", "@\n$4,000", "@\n٤١", "@\n0.6"],
    *[
        "@ 库存即将耗尽。",
        "@ المخزون سينفد قريبا",
        "@ स्टॉक खत्म हो जाएगा",
        "@ 재고가 부족합니다",
        "@\nLow",
        "@ (probably)",
    ],
    *["## Stock is low\n@", "## Contract cancelled\n@", "## Stock critically low\n@", "# 18 days left\n@"],
    *["## Supplier misses the deadline\n@", "**Stock runs out soon**\n@", "## No risk\n@", "## Stock: low\n@"],
    *["## Запасы закончатся скоро\n@", "## 库存即将耗尽\n@", "## Cancel the order\n@", "## Shortage imminent\n@"],
    *["## Donations fall short\n@", "## Demand outstrips supply\n@", "## Prices rise in winter\n@"],
    *["## The bridge collapsed\n@", "## Server crashes under load\n@", "## Vendor went bankrupt\n@"],
    *["## El almacén está vacío\n@", "## Das Lager ist leer\n@", "## Le stock est épuisé\n@"],
    *["We run out in 18 days: @", "The warehouse is empty: @", "Eighteen days of stock: @", "It is false that @"],
    *["Not @", "Here is why we will run out:\n@", "Stock is low. Details: @", "@, so we are short", "Probably @"],
    *[
        "Runway: 18 days\n@",
        "Risk: high\n@",
        "Subject: stock is gone\n@",
        "@\nStatus critical",
        "@ Can we cut rations?",
    ],
    *["@\nStock lasts 18 days, cause not stated.", "@\nDemand: not stated, but it will double."],
    *["@\nStock ran out and the cause is not stated.", "@\nWe are short. Cause: not stated."],
    *["@\nNot stated: we are out of rice.", "@\nDemand is not stated. We are short.", "@\n`stock = 0`"],
    "| Item | State |\n|---|---|\n| Stock | @ |\n| Runway | 18 days |",
    "| Item | State | Risk |\n|---|---|---|\n| Stock | @ | High |",
    "| Item | Risk | State |\n|---|---|---|\n| Stock | High | @ |",
    "| The stock will be gone by May | State |\n|---|---|\n| Stock | @ |",
    *["```\n@\nWe are short.\n```", "@\n<!-- we are short -->", "@ | we are short", "@\n```We are short```"],
]


@pytest.mark.parametrize("text", NO_OTHER_CLAIM)
def test_layout_titles_and_gaps_are_no_claims(text):
    assert gate(text.replace("@", CHECKED)).reasons == ()


@pytest.mark.parametrize("text", ANOTHER_CLAIM)
def test_a_claim_outside_a_label_holds_the_gate(text):
    verdict = gate(text.replace("@", CHECKED), allow_guesses=True)
    assert not verdict.allowed
    assert all("has no label" in reason for reason in verdict.reasons)


def test_allowing_guesses_allows_nothing_else():
    assert gate("(g)It may snow.(/g)", allow_guesses=True).allowed
    assert not gate("(g)It may snow.", allow_guesses=True).allowed
    assert not gate("(g)So (u)it snows(/u: Dale, unverified).(/g)", allow_guesses=True).allowed


@pytest.mark.parametrize("text", ["", " \n", "# Report", "Demand: not stated.", "`(m)a(/m: log)`"])
def test_there_must_be_a_labelled_claim(text):
    assert "There is no labelled claim." in gate(text).reasons


def test_each_reason_quotes_its_claim_and_says_what_to_do():
    verdict = gate("(m)It holds.(/m) (g)It may\nsnow.(/g) We are\x1b short.")
    assert not verdict
    assert verdict.reasons[0].startswith("Line 1, column 13: (m) names no source. Name the document")
    assert verdict.reasons[1:] == (
        '"It may snow." is a guess. Check it before acting on it.',
        '"We are\ufffd short." has no label. Label it (u), (m) or (g), or leave it out.',
    )
