"""Three of the views: planning a trip, telling a journey, and taking it all away."""

from dataclasses import replace
from functools import lru_cache

import streamlit as st

from simcore.answers.result import Result, picture
from simcore.answers.trip import Trip
from simcore.engine.system import Ladder
from simcore.views.blocks import Heading, Words
from simcore.views.rounding import figure, spaced
from simcore.workbench.question import RULES_FILE, Question, rules_text
from simcore.workbench.widgets import download, show


@lru_cache(maxsize=32)
def _picture(result: Result, name: str) -> bytes:
    return picture(replace(result.chart(name), size=(5.6, 3.0), footer=""), "png", 125)


def plan_trip(question: Question) -> None:
    trip: Trip = question.ask("run", chance=question.in_time)
    system = question.rulebook.system
    length = system.headline[0]
    main, side = st.columns(2, gap="large")
    with main:
        chance = figure(trip.answers.mean(question.in_time)[0], is_share=True)
        st.metric(f"Chance of arriving within {question.deadline} {spaced(length)}", chance)
        show([Words(trip.verdict())])
        st.image(_picture(trip, length), width="stretch")
        show([Heading("What goes wrong"), trip.listing(), Words(trip.small_print(), True)])
        with st.expander("Everything that was counted"):
            show([trip.listing(trip.metrics_seen())])
    if system.advice:
        is_ladder = isinstance(system.advice, Ladder)
        chosen = (
            [system.advice.setting]
            if isinstance(system.advice, Ladder)
            else system.advice.candidates
        )
        with side, st.spinner("Weighing the choices"):
            advice = question.without(*chosen).ask("advise")
            title = f"The {spaced(*chosen)} ladder" if is_ladder else "The policy trade-off"
            show([Heading(title), *advice.blocks(heading=False)])


def tell_journey(question: Question) -> None:
    length = question.rulebook.system.headline[0]
    with st.container(horizontal=True):
        if st.button("A typical one"):
            st.session_state["story"] = {"typical": length}
        if st.button("The worst one"):
            st.session_state["story"] = {"worst": length}
        if st.button("Another one"):
            st.session_state["others"] = st.session_state.get("others", 0) + 1
            st.session_state["story"] = {"journey": st.session_state["others"]}
    which = st.session_state.get("story", {"typical": length})
    story = question.ask("tell", **{k: v if k == "journey" else length for k, v in which.items()})
    show(story.blocks(heading=False))
    st.code(story.command, language=None, wrap_lines=True)


def take_away(question: Question) -> None:
    trip: Trip = question.ask("run", chance=question.in_time)
    report = question.later("report", chance=question.in_time)
    rules = rules_text(question.rulebook)
    with st.container(horizontal=True):
        download("Chart", lambda: picture(trip.chart(), "png"), "trip.png", "image/png")
        download("CSV", trip.text("csv"), "trip.csv", "text/csv")
        download("Markdown", trip.text("markdown"), "trip.md", "text/markdown")
        download("HTML report", lambda: report().html, "trip.html", "text/html")
        if rules:
            download("House rules", rules, RULES_FILE)
    needs = f", once {RULES_FILE} is saved beside it" if rules else ""
    st.text(f"This command gives the same numbers{needs}:")
    st.code(trip.command, language=None, wrap_lines=True)
    st.text("The page's address holds the settings, so a bookmark brings them back.")
    st.text("To paste into a post:")
    st.code(trip.text("markdown"), language=None)
