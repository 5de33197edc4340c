"""Who changed the project's YAML. A run adopts a file later, and often on another's account."""

from collections.abc import Mapping

from pdq_assets.history.events import Event, SettingsSaved
from pdq_assets.history.journal import digest, latest, person, record, record_all
from pdq_assets.project.folder import SETTINGS_FILE, Project


def record_saves(project: Project, texts: Mapping[str, str]) -> None:
    """Call it after writing these files for a person."""
    saves = (SettingsSaved(file=file, digest=digest(text)) for file, text in texts.items())
    record_all(project, saves, person())


def record_adoption(project: Project, adoption: Event, edited: Mapping[str, str]) -> None:
    """In the name of whoever saved the files through pdq; if edited by hand, of who adopts them."""
    previous = latest(project, type(adoption), subject=adoption.subject())
    since = previous.seq if previous else 0

    def author(file: str) -> str:
        save = latest(project, SettingsSaved, subject=file)
        if save and save.seq > since and save.event.digest == digest(edited[file]):
            return save.actor
        return person()

    record(project, adoption, ", ".join(sorted(set(map(author, edited)))) or person())


def notice_edited_settings(project: Project) -> None:
    """pdq.yaml needs no adopting, so an edit by hand is recorded when a run first uses it."""
    last = latest(project, SettingsSaved, subject=SETTINGS_FILE)
    text = project.text_of(SETTINGS_FILE)
    # A worker, or a process that began before the last edit, is not using the folder's text.
    if text == project.settings_text and (last is None or last.event.digest != digest(text)):
        record_saves(project, {SETTINGS_FILE: text})
