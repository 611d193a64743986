import {
  ArrowLeft,
  Bell,
  CalendarClock,
  CircleAlert,
  Copy,
  Download,
  Ellipsis,
  ExternalLink,
  History,
  Keyboard,
  ListTree,
  Play,
  Plus,
  PowerOff,
  Redo2,
  Settings2,
  Share2,
  Sheet,
  Sparkles,
  Trash2,
  Undo2,
} from "lucide-react";
import { useState } from "react";
import { Link, useLocation, useParams } from "wouter";
import { type Phrase, t } from "../../shared/phrases";
import { pick } from "../../shared/translations";
import { call } from "../api";
import { DescribeChange } from "../describing/DescribeChange";
import { saveFile } from "../files";
import { PublishStateBadge } from "../home/PublishStateBadge";
import { asking } from "../releases/asking";
import { SearchButton } from "../search/SearchButton";
import { Button, IconButton, Menu } from "../ui/Buttons";
import { Dialog, FormDialog } from "../ui/Dialog";
import { toast } from "../ui/Feedback";
import { Input } from "../ui/Field";
import { Title } from "../ui/Title";
import type { Saving } from "./autosave";
import { graphOf, selecting } from "./drawing";
import { type Editor, useEditor, useEditorState } from "./editor";
import { Publishing } from "./Publishing";
import { useSearchable } from "./searchable";
import { SHORTCUTS } from "./shortcuts";

type Opened = "describe" | "publish" | "duplicate" | "unpublish" | "delete" | "shortcuts";

const SAVING: Record<Saving["state"], Phrase> = {
  saved: "Saved",
  saving: "Saving…",
  failed: "Not saved",
  conflict: "Not saved",
};

async function download({ slug, autosave }: Editor) {
  if (!(await autosave.flush())) throw new Error(t("The draft is not saved yet."));
  saveFile(`${slug}.yaml`, await call("get", "/workflows/{slug}/bundle", { slug }));
}

export function Toolbar() {
  const editor = useEditor();
  const { slug, isReadOnly } = editor;
  const [opened, open] = useState<Opened>();
  const name = useEditorState(({ drawing }) => pick(drawing.settings.name)) || slug;
  const { publish_state: publishState, findings } = useEditorState(({ check }) => check);
  const saving = useEditorState((state) => state.saving.state);
  const isTesting = useEditorState((state) => state.isTesting);
  const isSharing = useEditorState((state) => state.isSharing);
  const [canUndo, canRedo] = [
    useEditorState(({ past }) => past.length > 0),
    useEditorState(({ future }) => future.length > 0),
  ];
  const problems = findings.filter(({ blocks }) => blocks).length;
  const [showsTriggers, [, navigate]] = [useParams().view === "triggers", useLocation()];

  /** At most one of the three is shown, and with none the canvas is. */
  function show({ isTesting = false, isSharing = false, triggers = false }) {
    editor.set({ isTesting, isSharing });
    if (triggers !== showsTriggers) navigate(`/workflows/${slug}${triggers ? "/triggers" : ""}`);
  }

  function showSettings() {
    show({});
    editor.show((drawing) => selecting(drawing, []));
    editor.set({ showsSettings: true });
  }

  useSearchable({ open, show, showSettings });

  return (
    <div className="toolbar">
      <Title>{name}</Title>
      <Link href="/" className="button quiet square" aria-label={t("Workflows")} title={t("Workflows")}>
        <ArrowLeft />
      </Link>
      <h1>{name}</h1>
      <PublishStateBadge publishState={publishState} />
      <small className="grow" role="status">
        {isReadOnly ? t("View only") : t(SAVING[saving])}
      </small>
      {!isReadOnly && (
        <>
          {problems > 0 && (
            <Button className="quiet bad" icon={CircleAlert} onClick={() => open("publish")}>
              {t("{count} to fix", { count: problems })}
            </Button>
          )}
          <IconButton icon={Sparkles} label={t("Describe a change")} onClick={() => open("describe")} />
          <IconButton icon={Plus} label={t("Add a node…")} onClick={() => editor.set({ palette: {} })} />
          <IconButton icon={Undo2} label={t("Undo")} data-repeats disabled={!canUndo} onClick={() => editor.undo()} />
          <IconButton icon={Redo2} label={t("Redo")} data-repeats disabled={!canRedo} onClick={() => editor.redo()} />
        </>
      )}
      <SearchButton isCompact />
      <IconButton icon={Settings2} label={t("Show the workflow's settings")} onClick={showSettings} />
      <Menu icon={Ellipsis} label={t("More")}>
        <Link className="button" href={`/runs?workflow=${slug}`}>
          <ListTree />
          {t("Runs")}
        </Link>
        <Link className="button" href={`/releases/${slug}`}>
          <History />
          {t("Releases")}
        </Link>
        <Button icon={Bell} onClick={() => show({ triggers: true })}>
          {t("Notifications")}
        </Button>
        {publishState.is_public && (
          <a className="button" href={`/chat/${slug}`} target="_blank">
            <ExternalLink />
            {t("Open the chat")}
          </a>
        )}
        {!isReadOnly && (
          <>
            <Link className="button" href={`/sheets/new?workflow=${slug}`}>
              <Sheet />
              {t("Run over a spreadsheet")}
            </Link>
            <Button icon={Download} onClick={() => download(editor).catch((error: Error) => toast(error.message))}>
              {t("Export")}
            </Button>
            <Button icon={Copy} onClick={() => open("duplicate")}>
              {t("Duplicate")}
            </Button>
            <Button icon={Keyboard} onClick={() => open("shortcuts")}>
              {t("Shortcuts")}
            </Button>
            {publishState.release ? (
              <Button icon={PowerOff} onClick={() => open("unpublish")}>
                {t("Unpublish")}
              </Button>
            ) : (
              <Button icon={Trash2} onClick={() => open("delete")}>
                {t("Delete")}
              </Button>
            )}
          </>
        )}
      </Menu>
      <Button icon={CalendarClock} aria-pressed={showsTriggers} onClick={() => show({ triggers: !showsTriggers })}>
        {t("Triggers")}
      </Button>
      {!isReadOnly && (
        <Button icon={Play} aria-pressed={isTesting} onClick={() => show({ isTesting: !isTesting })}>
          {t("Test")}
        </Button>
      )}
      {!isReadOnly && (
        <Button icon={Share2} aria-pressed={isSharing} onClick={() => show({ isSharing: !isSharing })}>
          {t("Share")}
        </Button>
      )}
      {!isReadOnly && (
        <Button className="primary" onClick={() => open("publish")}>
          {t("Publish")}
        </Button>
      )}
      {opened && <Dialogs opened={opened} name={name} onClose={() => open(undefined)} />}
    </div>
  );
}

function Dialogs({ opened, name, onClose }: { opened: Opened; name: string; onClose: () => void }) {
  const editor = useEditor();
  const [{ slug }, [, navigate]] = [editor, useLocation()];
  switch (opened) {
    case "describe":
      return <DescribeChange onClose={onClose} />;
    case "publish":
      return <Publishing onClose={onClose} />;
    case "duplicate": {
      const submit = (entered: (name: string) => string) =>
        call("post", "/workflows", { body: { name: entered("name"), like: graphOf(editor.state.drawing) } });
      return (
        <FormDialog
          title={t("Duplicate")}
          verb={t("Create")}
          submit={submit}
          then={(copy) => navigate(`/workflows/${copy}`)}
          onClose={onClose}
        >
          <Input label={t("Name")} name="name" required defaultValue={t("{name} (copy)", { name })} />
        </FormDialog>
      );
    }
    case "unpublish": {
      const submit = async () => {
        const send = (confirmed?: boolean) => call("delete", "/workflows/{slug}/release", { slug, confirmed });
        editor.set({ check: await asking(send, t("Unpublish")) });
      };
      return (
        <FormDialog
          isDangerous
          title={t("Unpublish {name}?", { name })}
          verb={t("Unpublish")}
          submit={submit}
          onClose={onClose}
        >
          <p>
            {t("Its chat page closes, and programs can start no new conversation. The draft stays.")}{" "}
            {t("A trial ends too.")} {editor.state.drawing.settings.triggers.length > 0 && t("Its triggers stop.")}
          </p>
        </FormDialog>
      );
    }
    case "delete": {
      const submit = () =>
        asking((confirmed) => call("delete", "/workflows/{slug}", { slug, confirmed }), t("Delete")).then(() => {
          editor.autosave.giveUp();
          navigate("/");
        });
      return (
        <FormDialog
          isDangerous
          title={t("Delete {name}?", { name })}
          verb={t("Delete")}
          submit={submit}
          onClose={onClose}
        >
          <p>{t("Its releases, conversations and traces are deleted too. This cannot be undone.")}</p>
        </FormDialog>
      );
    }
    case "shortcuts":
      return (
        <Dialog title={t("Shortcuts")} onClose={onClose}>
          <dl className="facts">
            {SHORTCUTS.map(([keys, phrase]) => (
              <div key={keys}>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{t(phrase)}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      );
  }
}
