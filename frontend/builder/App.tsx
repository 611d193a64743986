import { Compass } from "lucide-react";
import { Component, type ReactNode, Suspense } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { t } from "../shared/phrases";
import { Join, SignIn } from "./accounts/GettingIn";
import { CALLBACK } from "./accounts/provider";
import { BackFromProvider } from "./accounts/SingleSignOn";
import { useRights, useSession } from "./api";
import { WorkflowPage } from "./canvas/WorkflowPage";
import { Dashboard } from "./dashboard/Dashboard";
import { Home } from "./home/Home";
import { Alerts } from "./inbox/Alerts";
import { Inbox } from "./inbox/Inbox";
import { useNews } from "./inbox/live";
import { BasePage } from "./knowledge/BasePage";
import { Bases } from "./knowledge/Bases";
import { Models } from "./models/Models";
import { placesFor } from "./places";
import { PlaybackPage } from "./playback/PlaybackPage";
import { ReleasesPage } from "./releases/ReleasesPage";
import { Reviews } from "./reviews/Reviews";
import { Runs } from "./runs/Runs";
import { TracePage } from "./runs/TracePage";
import { Search } from "./search/Search";
import { SearchButton } from "./search/SearchButton";
import { SettingsPage } from "./settings/SettingsPage";
import { NewSheet } from "./sheets/NewSheet";
import { SheetPage } from "./sheets/SheetPage";
import { Sheets } from "./sheets/Sheets";
import { TestSets } from "./test-sets/TestSets";
import { ToolPage } from "./tools/ToolPage";
import { Tools } from "./tools/Tools";
import { Button } from "./ui/Buttons";
import { Badge, Empty, Failure, Loading, Toast } from "./ui/Feedback";
import { Page } from "./ui/Page";

export const App = () => (
  <Crash>
    <Suspense fallback={<Loading />}>
      <Pages />
      <ForStaff />
      <ForMembers />
    </Suspense>
    <Toast />
  </Crash>
);

const ForStaff = () => useRights().canDecide && <Alerts />;

const ForMembers = () => useSession().me && <Search />;

function Pages() {
  const [{ me }, [path]] = [useSession(), useLocation()];
  if (path === "/join") return <Join />;
  if (path === CALLBACK) return <BackFromProvider />;
  if (!me) return <SignIn />;
  if (me.role === "agent" && !/^\/(inbox|settings)(\/|$)/.test(path)) return <Redirect to="/inbox" replace />;
  return (
    <Switch>
      <Route path="/workflows/:slug/:view?">{({ slug }) => <WorkflowPage key={slug} slug={slug} />}</Route>
      <Route path="/runs/:id/playback">{({ id }) => <PlaybackPage key={id} id={id} />}</Route>
      <Route>
        <div className="shell">
          <Navigation />
          <Suspense fallback={<Loading />}>
            <Sections />
          </Suspense>
        </div>
      </Route>
    </Switch>
  );
}

const NotFound = () => (
  <Page title={t("Not found")}>
    <Empty icon={Compass} title={t("There is no page at this address for your role.")} />
  </Page>
);

function Sections() {
  const { isAdmin, canBuild } = useRights();
  return (
    <Switch>
      <Route path="/" component={Home} />
      <Route path="/tools" component={Tools} />
      {isAdmin && <Route path="/tools/edit" component={ToolPage} />}
      <Route path="/knowledge" component={Bases} />
      <Route path="/knowledge/:name/:tab?">{({ name, tab }) => <BasePage key={name} name={name} tab={tab} />}</Route>
      {isAdmin && <Route path="/models" component={Models} />}
      <Route path="/inbox/:conversation?">{({ conversation }) => <Inbox conversation={conversation} />}</Route>
      <Route path="/releases/:slug">{({ slug }) => <ReleasesPage key={slug} slug={slug} />}</Route>
      <Route path="/reviews" component={Reviews} />
      <Route path="/dashboard" component={Dashboard} />
      <Route path="/tests" component={TestSets} />
      <Route path="/sheets" component={Sheets} />
      <Route path="/sheets/new" component={canBuild ? NewSheet : NotFound} />
      <Route path="/sheets/:id">{({ id }) => <SheetPage key={id} id={id} />}</Route>
      <Route path="/runs" component={Runs} />
      <Route path="/runs/:id">{({ id }) => <TracePage key={id} id={id} />}</Route>
      <Route path="/settings/:section?">{({ section }) => <SettingsPage section={section} />}</Route>
      <Route component={NotFound} />
    </Switch>
  );
}

function Navigation() {
  const [[path], rights, { me }] = [useLocation(), useRights(), useSession()];
  const waiting = useNews()?.count;
  return (
    <nav className="navigation" aria-label="Callboard">
      <strong>
        <img src="/static/icon.svg" alt="" width="22" height="22" />
        Callboard
      </strong>
      <SearchButton />
      {placesFor(rights).map(({ path: href, name, icon: Icon }) => (
        <Link key={href} href={href} aria-current={`/${path.split("/")[1]}` === href ? "page" : undefined}>
          <Icon />
          {t(name)}
          {href === "/inbox" && Boolean(waiting) && <Badge tone="warn">{waiting}</Badge>}
        </Link>
      ))}
      <small>{me?.email}</small>
    </nav>
  );
}

class Crash extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <main className="doorway stack">
        <Failure error={this.state.error} />
        <Button onClick={() => location.reload()}>{t("Try again")}</Button>
      </main>
    );
  }
}
