import { useQuery } from '@tanstack/react-query';
import { UserRoundX } from 'lucide-react';
import { lazy, type ReactNode, Suspense } from 'react';
import { Route, Switch, useLocation } from 'wouter';
import { pageUser } from '../data/page-user.ts';
import { otherUserQuery, sessionQuery } from '../data/queries.ts';
import { EarlierDrafts } from '../drafts/EarlierDrafts.tsx';
import { startPagesAtTop } from '../hooks/scroll-position.ts';
import { Inbox } from '../inbox/Inbox.tsx';
import { NewTask } from '../new-task/NewTask.tsx';
import { AskDialog } from '../ui/ask.tsx';
import { Empty } from '../ui/Empty.tsx';
import { Loaded, Skeleton } from '../ui/Loaded.tsx';
import { ErrorBoundary } from './ErrorBoundary.tsx';
import { SignIn } from './SignIn.tsx';
import { TopBar } from './TopBar.tsx';

const TaskPage = lazy(async () => ({ default: (await import('../task/TaskPage.tsx')).TaskPage }));
const InsightsPage = lazy(async () => ({
  default: (await import('../insights/InsightsPage.tsx')).InsightsPage,
}));
const LessonsPage = lazy(async () => ({ default: (await import('../lessons/LessonsPage.tsx')).LessonsPage }));
const GroupPage = lazy(async () => ({ default: (await import('../groups/GroupPage.tsx')).GroupPage }));
const RecipesPage = lazy(async () => ({ default: (await import('../recipes/RecipesPage.tsx')).RecipesPage }));
const RecipePage = lazy(async () => ({ default: (await import('../recipes/RecipePage.tsx')).RecipePage }));

startPagesAtTop();

export function App(): ReactNode {
  const [path] = useLocation();
  const session = useQuery(sessionQuery);
  const otherUser = useQuery(otherUserQuery).data;
  return (
    <>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <TopBar user={otherUser ? undefined : session.data?.user} />
      <main id="main">
        <ErrorBoundary key={path}>
          {otherUser ? (
            <OtherUser message={otherUser} />
          ) : (
            <Loaded query={session}>{(signedIn) => (signedIn ? <Pages /> : <SignIn />)}</Loaded>
          )}
        </ErrorBoundary>
      </main>
      <AskDialog />
    </>
  );
}

function OtherUser({ message }: { message: string }): ReactNode {
  return (
    <Empty icon={UserRoundX} title={message}>
      <p role="alert">
        This tab showed {pageUser()}, so it has sent nothing since. The drafts of {pageUser()} are kept for
        their next sign-in.
      </p>
      <button type="button" className="primary" onClick={() => location.reload()}>
        Reload
      </button>
    </Empty>
  );
}

function Pages(): ReactNode {
  return (
    <Suspense fallback={<Skeleton />}>
      <EarlierDrafts />
      <Switch>
        <Route path="/new" component={NewTask} />
        <Route path="/insights" component={InsightsPage} />
        <Route path="/lessons" component={LessonsPage} />
        <Route path="/recipes" component={RecipesPage} />
        <Route path="/recipes/:id">{({ id }) => <RecipePage key={id} id={id} />}</Route>
        <Route path="/groups/:id">{({ id }) => <GroupPage key={id} id={id} />}</Route>
        <Route path="/tasks/:id">{({ id }) => <TaskPage key={id} id={id} />}</Route>
        <Route component={Inbox} />
      </Switch>
    </Suspense>
  );
}
