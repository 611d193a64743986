"""What Dify calls an app's features: its opening statement, its uploads, and so on."""

import re

from tools.base.phrases import t
from tools.base.values import Json, as_text
from workflows.dify.drawn import Card
from workflows.dify.export import part_of
from workflows.dify.kinds import outside
from workflows.dify.reading import App

MOST_SUGGESTIONS, MOST_TYPES = 10, 50
FILE_INPUTS = ("file", "file-list")
_DOCUMENTS = ".pdf .docx .doc .xlsx .xls .pptx .ppt .txt .md .markdown .mdx .csv .html .htm .xml .epub .eml .msg .vtt"
_FILE_TYPES = {"image": ["image/*"], "audio": ["audio/*"], "video": ["video/*"], "document": _DOCUMENTS.split()}
_LEFT_OUT = {
    "speech_to_text": t("Speech to text was left out: the chat does not have it."),
    "text_to_speech": t("Text to speech was left out: the chat does not have it."),
    "suggested_questions_after_answer": t("Questions are suggested at the start only, and not after each answer."),
    "more_like_this": t("More like this was left out: the chat does not have it."),
    "annotation_reply": t("Annotation replies were left out: the export does not contain them."),
}


def settings_of(app: App) -> dict[str, Json]:
    features, settings = app.flow.features, dict[str, Json]()
    if greeting := as_text(features.get("opening_statement") or ""):
        settings["greeting"] = greeting
        if re.search(r"\{\{\w+\}\}", greeting):
            app.report.add(
                "changed", t("The opening statement names inputs, and a greeting shows those names as they are.")
            )
    suggestions = [as_text(each) for each in features.get("suggested_questions") or [] if each]
    settings |= {"suggestions": suggestions[:MOST_SUGGESTIONS]} if suggestions else {}
    if len(suggestions) > MOST_SUGGESTIONS:
        app.report.add("changed", t("Only the first {limit} suggested questions were kept.", limit=MOST_SUGGESTIONS))
    # One list of types binds both a message's files and those of the inputs.
    starts = (node for node in app.wiring.nodes.values() if node.kind == "start")
    uploads = [each for node in starts for each in node.data.get("variables") or [] if each.get("type") in FILE_INPUTS]
    uploads += [features["file_upload"]] if app.takes_files else []
    if types := list(dict.fromkeys(each for upload in uploads for each in _file_types(upload))):
        settings["files"] = {"allowed": app.takes_files, "types": types[:MOST_TYPES]}
    for feature, remark in _LEFT_OUT.items():
        if part_of(features, feature, "enabled"):
            app.report.add("changed", remark)
    return settings


def _file_types(upload: Json) -> list[str]:
    kinds = upload.get("allowed_file_types") or (["image", "document"] if "variable" in upload else ["image"])
    types = [each for kind in kinds for each in _FILE_TYPES.get(kind, ())]
    if "custom" in kinds:
        extensions = ("." + as_text(each).lower().lstrip(".") for each in upload.get("allowed_file_extensions") or [])
        types += (each for each in extensions if re.fullmatch(r"(?a)\.\w{1,16}", each))
    return types


def to_supply(app: App) -> list[Card]:
    """An app must not go live without its moderation unless someone decides so."""
    moderation = app.flow.features.get("sensitive_word_avoidance")
    if not part_of(moderation, "enabled"):
        return []
    needs = t("Content moderation. Check messages with a branch or a classify node, and remove this node.")
    return [outside.unconnected(app, "Moderation", needs, moderation)]
