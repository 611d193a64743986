import { keepPreviousData } from "@tanstack/react-query";
import { ArrowDownUp, Inbox as InboxIcon, MessageSquare, SearchX, UserCheck } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { t } from "../../shared/phrases";
import { type Api, useGet, useSession } from "../api";
import { Button, IconButton, Segments } from "../ui/Buttons";
import { Badge, Empty, Failure, Loaded } from "../ui/Feedback";
import { Select } from "../ui/Field";
import { useSettled, When } from "../ui/Page";
import { useKeys } from "./keys";
import { CHECK_EVERY_MS } from "./live";
import { useWorkflowNames } from "./names";
import { Waited } from "./Waited";
import { addressOf, type Item, type Kind, KINDS, userName } from "./wording";

type View = NonNullable<Api["InboxFilters"]["view"]>;

const VIEWS: [View, string][] = [
  ["open", t("inbox::Open")],
  ["mine", t("Mine")],
  ["unclaimed", t("Unclaimed")],
  ["all", t("inbox::All")],
];
const KIND_OPTIONS = Object.entries(KINDS).map(([kind, { name }]): [string, string] => [kind, t(name)]);
const [AT_FIRST, MORE, AT_MOST] = [50, 100, 1000];

export function ItemList({ conversation }: { conversation?: string }) {
  const [[address, setAddress], [, go], { me }] = [useSearchParams(), useLocation(), useSession()];
  const { workflow = "", search = "", order = "", item: chosenItem, ...asked } = Object.fromEntries(address);
  const view = VIEWS.find(([each]) => each === asked.view)?.[0] ?? "open";
  const kind = Object.keys(KINDS).find((each) => each === asked.kind) as Kind | undefined;
  const [count, setCount] = useState(AT_FIRST);
  const query = useGet(
    "/inbox",
    { view, kind, workflow, search: useSettled(search), newest_first: order === "newest", count },
    { placeholderData: keepPreviousData, refetchInterval: CHECK_EVERY_MS },
  );
  const workflowNames = useWorkflowNames();
  const searchBox = useRef<HTMLInputElement>(null);

  const rows = query.data?.rows ?? [];
  const own = rows.filter((row) => row.conversation_id === conversation);
  const chosen = own.find(({ id }) => id === chosenItem) ?? own.find((row) => row.kind === "handover") ?? own[0];
  const place = chosen ? rows.indexOf(chosen) : -1;
  // An item leaves the list once it is dealt with. The next one is then where it stood.
  const lastPlace = useRef(0);
  useEffect(() => void (place >= 0 && (lastPlace.current = place)), [place]);

  function move(by: 1 | -1) {
    const row = rows[chosen ? place + by : Math.min(Math.max(lastPlace.current - +(by < 0), 0), rows.length - 1)];
    if (row) go(addressOf(row, address));
  }
  useKeys({ j: () => move(1), k: () => move(-1), "/": () => searchBox.current?.focus() });

  function set(changes: Record<string, string>) {
    const next = Object.entries({ ...Object.fromEntries(address), ...changes });
    setAddress(new URLSearchParams(next.filter(([, each]) => each)), { replace: true });
    setCount(AT_FIRST);
    lastPlace.current = 0;
  }

  return (
    <>
      <div className="inbox-filters">
        <Segments label={t("Items to show")} value={view} options={VIEWS} onChange={(to) => set({ view: to })} />
        <div className="row">
          <input
            ref={searchBox}
            type="search"
            aria-label={t("Search")}
            placeholder={t("A user's id, or their words")}
            maxLength={300}
            value={search}
            onChange={({ target }) => set({ search: target.value })}
            onKeyDown={(event) => event.key === "Enter" && !event.nativeEvent.isComposing && event.currentTarget.blur()}
          />
          {view !== "all" && (
            <IconButton
              icon={ArrowDownUp}
              label={t("Newest first")}
              aria-pressed={order === "newest"}
              onClick={() => set({ order: order ? "" : "newest" })}
            />
          )}
        </div>
        <div className="row">
          {view !== "all" && (
            <Select
              label={t("Kind")}
              value={kind ?? ""}
              options={[["", t("All kinds")], ...KIND_OPTIONS]}
              onChange={(to) => set({ kind: to })}
            />
          )}
          <Select
            label={t("Workflow")}
            value={workflow}
            options={[["", t("All workflows")], ...workflowNames]}
            onChange={(to) => set({ workflow: to })}
          />
        </div>
        {query.data && <Failure error={query.error} />}
      </div>
      <div className="inbox-items" aria-busy={query.isPlaceholderData}>
        <Loaded query={query}>
          {({ has_more: hasMore }) => (
            <>
              <ul>
                {rows.map((row) => (
                  <Row
                    key={row.id}
                    workflow={workflowNames.get(row.workflow) ?? row.workflow}
                    row={row}
                    href={addressOf(row, address)}
                    me={me?.email}
                    isChosen={row === chosen}
                  />
                ))}
              </ul>
              {!rows.length && <Nothing isFiltered={Boolean(kind || workflow || search) || view !== "open"} />}
              {hasMore &&
                (count < AT_MOST ? (
                  <Button className="quiet" onClick={() => setCount(Math.min(count + MORE, AT_MOST))}>
                    {t("Show more")}
                  </Button>
                ) : (
                  <small>{t("There are more. Use the filters to find them.")}</small>
                ))}
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}

const Nothing = ({ isFiltered }: { isFiltered: boolean }) =>
  isFiltered ? (
    <Empty icon={SearchX} title={t("Nothing matches")}>
      {t("Choose All to look among the conversations in which nothing waits.")}
    </Empty>
  ) : (
    <Empty icon={InboxIcon} title={t("Nothing is waiting")}>
      {t("Hand-overs, calls that need staff's approval, questions for staff and unknown outcomes come here.")}
    </Empty>
  );

interface RowProps {
  row: Item;
  href: string;
  me?: string;
  isChosen: boolean;
  workflow: string;
}

const Row = memo(function Row({ row, href, me, isChosen, workflow }: RowProps) {
  const { kind, title, excerpt, claimed_by: owner, waiting_since: since } = row;
  const look = kind && KINDS[kind];
  const link = useRef<HTMLAnchorElement>(null);
  const Icon = look?.icon ?? MessageSquare;
  useEffect(() => void (isChosen && link.current?.scrollIntoView({ block: "nearest" })), [isChosen]);
  return (
    <li>
      <Link ref={link} href={href} aria-current={isChosen || undefined} data-waiting={Boolean(since)}>
        <span className={`glyph ${look?.tone}`}>
          <Icon />
        </span>
        <span className="row spread">
          <strong className="clipped">{userName(row.user) || workflow}</strong>
          {since ? <Waited since={since} /> : kind ? <small>{t("Answered")}</small> : <When at={row.at} />}
        </span>
        <span className="clipped">
          {(kind === "handover" ? excerpt || title : title || excerpt) || t("(no message)")}
        </span>
        <small className="row">
          <span className="clipped grow">{[look && t(look.name), workflow].filter(Boolean).join(" · ")}</span>
          {row.is_test && <Badge>{t("Test")}</Badge>}
          {owner && (
            <span className="row owner" title={t("Claimed by {name}", { name: owner })}>
              <UserCheck />
              <span className="clipped">{owner === me ? t("You") : owner.split("@")[0]}</span>
            </span>
          )}
        </small>
      </Link>
    </li>
  );
});
