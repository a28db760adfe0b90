"""A facilitator's pages."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from costlab.core.schema import InputError
from game import evidence
from game.editions import stored_edition
from game.play import Play
from game.rooms.live.screens import frame_of
from game.rooms.models import Room
from game.rooms.views.common import for_hosts, invitation
from game.rooms.workshop import controls
from game.rooms.workshop.standings import commonest_misses, standings

MISSES_SHOWN, PAPERS_SHOWN = 4, 3
facilitators_only = for_hosts(Room.Kind.WORKSHOP)


@require_safe
@facilitators_only
def board(request: HttpRequest, room: Room) -> HttpResponse:
    context = {
        "room": room,
        "frame": frame_of(room, "board"),
        "longest": controls.LONGEST_ANNOUNCEMENT,
    }
    return render(request, "rooms/workshop/board.html", context)


@require_POST
@facilitators_only
def control(request: HttpRequest, room: Room) -> HttpResponse:
    controls.operate(room, request.POST.get("do", ""), request.POST.get("text", ""), timezone.now())
    return redirect("board", room.key)


@require_http_methods(["GET", "HEAD", "POST"])
@facilitators_only
def team(request: HttpRequest, room: Room, team_id: int) -> HttpResponse:
    found = get_object_or_404(room.teams, pk=team_id)
    if request.method == "POST":
        controls.unlock_step(found, request.POST.get("step", ""), timezone.now())
        return redirect("team", room.key, team_id)
    play = Play(found.investigation)
    context = {
        **invitation(request, room),
        "team": found,
        "game": play,
        "step": controls.next_step(play),
        "seats": found.seats.exclude(visitor=None).select_related("recovery").order_by("id"),
        "others": room.teams.exclude(pk=team_id) if room.in_teams else [],
        "now": timezone.now(),
    }
    return render(request, "rooms/workshop/team.html", context)


@require_POST
@facilitators_only
def change_seat(request: HttpRequest, room: Room, seat_id: int) -> HttpResponse:
    seat = get_object_or_404(room.seats, pk=seat_id)
    command, teams = request.POST.get("do"), {str(team.pk): team for team in room.teams.all()}
    if command in ("remove", "restore"):
        controls.set_removed(seat, removed=command == "remove")
    elif command == "recover":
        controls.offer_recovery(seat, timezone.now())
    elif command == "move" and room.in_teams and request.POST.get("team") in teams:
        controls.move(seat, teams[request.POST["team"]])
    else:
        raise InputError("There is no such control.")
    return redirect("team", room.key, seat.team_id)


@require_safe
@facilitators_only
def debrief(request: HttpRequest, room: Room) -> HttpResponse:
    rows, edition = standings(room, timezone.now()), stored_edition(room.edition_id)
    papers = Counter(paper.id for row in rows for paper in row.papers_missed)
    by_id = {paper.id: paper for paper in edition.case.desk}
    context = {
        **evidence.picture(edition, closed=True),
        "fix": edition.case.variant(edition.case.fix),
        "papers": [(by_id[name], count) for name, count in papers.most_common(PAPERS_SHOWN)],
        "room": room,
        "case": edition.case,
        "teams": len(rows),
        "solved": sum(row.play.progress.closed for row in rows),
        "misses": commonest_misses(rows)[:MISSES_SHOWN],
        "who": "teams" if room.in_teams else "players",
    }
    return render(request, "rooms/workshop/debrief.html", context)
