"""Renaming, retiring, archiving and deleting, each after a page that says what it does."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Model
from django.shortcuts import get_object_or_404, redirect

from leaderboard.campaigns.models import Campaign
from leaderboard.organisers import selectors
from leaderboard.organisers.actions.action import DELETE
from leaderboard.organisers.actions.mending import REMOVE_BASELINE
from leaderboard.organisers.actions.table import find_action
from leaderboard.organisers.addresses import address_of, lineage, title_of
from leaderboard.organisers.views.base import (
    Request,
    Response,
    ask_to_confirm,
    bind_action,
    organiser_page,
    redirect_with_message,
    submit_form,
)


@organiser_page
def confirm(request: Request, record: Model, name: str) -> Response:
    """Ask before the record's action of that name, and run it."""
    action = find_action(record, name)
    form = bind_action(request, action, record)
    if result := submit_form(form, action.run, request.user, record):
        changed = result if isinstance(result, Model) else record
        return redirect_with_message(request, action.done.format(name=title_of(changed)), changed)
    title = f"{action.label}: {title_of(record)}"
    return ask_to_confirm(request, action, record, form=form, title=title)


@organiser_page
def delete(request: Request, record: Model) -> Response:
    """Ask before deleting. Where that cannot be done, offer what can."""
    action, name, above = find_action(record, DELETE), title_of(record), lineage(record)[:-1]
    if action.instead and not action.applies(record):
        return ask_to_confirm(
            request,
            action.instead,
            record,
            title=f"{name} cannot be deleted",
            warnings=[action.otherwise],
            form_address=address_of(record) + action.instead.route,
        )
    form = bind_action(request, action, record)
    if submit_form(form, action.run, request.user, record):
        messages.success(request, f"{name} is deleted.")
        return redirect(address_of(above[-1]) if above else "/organise/")
    return ask_to_confirm(request, action, record, form=form, title=f"Delete {name}?", danger=True)


@organiser_page
def remove_baseline(request: Request, campaign: Campaign, submission_id: UUID) -> Response:
    found = get_object_or_404(selectors.find_submissions(campaign, {}), pk=submission_id)
    name = found.team.name
    form = bind_action(request, REMOVE_BASELINE, found)
    if submit_form(form, REMOVE_BASELINE.run, request.user, found):
        return redirect_with_message(request, f"The baseline {name} is removed.", found.phase)
    title = f"Remove the baseline {name}?"
    return ask_to_confirm(request, REMOVE_BASELINE, found, form=form, title=title, danger=True)
