from django.urls import include, path

from game.views import (
    board,
    case_file,
    crime_scene,
    hints,
    home,
    lab,
    lineup,
    open_bench,
    open_lab,
    prologue,
    resume,
    verdict,
)
from game.workbench import receipt

case_patterns = [
    path("", home.case_map, name="map"),
    path("open/", home.open_case, name="open-case"),
    path("case-file/", case_file.case_file, name="case-file"),
    path("case-file/accept/", case_file.accept, name="accept"),
    path("crime-scene/", crime_scene.crime_scene, name="crime-scene"),
    path("crime-scene/reproduce/", crime_scene.reproduce, name="reproduce"),
    path("crime-scene/<slug:layer>/", crime_scene.contact, name="contact"),
    path("crime-scene/<slug:layer>/label/", crime_scene.label, name="label"),
    path("line-up/", lineup.lineup, name="lineup"),
    path("line-up/accuse/", lineup.accuse, name="accuse"),
    path("lab/", lab.lab, name="lab"),
    path("lab/<slug:charge_id>/", lab.lab, name="lab"),
    path("bench/", lab.bench, name="bench"),
    path("open-bench/", open_bench.open_bench, name="open-bench"),
    path("gate/", verdict.send_fix, name="gate"),
    path("verdict/", verdict.verdict, name="verdict"),
    path("verdict/<int:number>/", verdict.verdict, name="verdict"),
    path("closed/", verdict.closed, name="closed"),
    path("guard/", verdict.try_guard, name="guard"),
    path("report/", verdict.report, name="report"),
    path("hint/", hints.take_hint, name="hint"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("case/", home.carry_on, name="carry-on"),
    path("cases/", board.board, name="cases"),
    path("cold/", board.find_cold_case, name="cold"),
    path("notebook/", board.notebook, name="notebook"),
    path("notebook/download/", board.notebook, {"download": True}, name="notebook-download"),
    path("lab/", open_lab.open_lab, name="open-lab"),
    path("receipt/", receipt.receipt, name="receipt"),
    path("prologue/", prologue.ask, name="prologue"),
    path("prologue/<int:question>/receipt/", prologue.receipt, name="prologue-receipt"),
    path("prologue/<int:question>/call/<int:number>/", prologue.call, name="prologue-call"),
    path("prologue/<int:question>/cache/", prologue.cache, name="prologue-cache"),
    path("resume/", resume.show_link, name="resume"),
    path("resume/<slug:key>/", resume.follow_link, name="resume"),
    path("cases/<slug:address>/", include(case_patterns)),
]
