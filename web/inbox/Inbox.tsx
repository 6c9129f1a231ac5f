import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Inbox as InboxIcon, SearchX } from 'lucide-react';
import { Fragment, type ReactNode, useRef } from 'react';
import { Link } from 'wouter';
import { LIMITS } from '../../contracts/limits.ts';
import { PRIORITIES } from '../../contracts/priority.ts';
import { STAGES } from '../../contracts/task.ts';
import { canWrite, repositoriesQuery } from '../data/queries.ts';
import { OpenGroups } from '../groups/OpenGroups.tsx';
import { useScrollRestoration } from '../hooks/scroll-position.ts';
import { useShortcuts } from '../hooks/shortcuts.ts';
import { useDebounced } from '../hooks/timing.ts';
import { useTitle } from '../hooks/title.ts';
import { setParameters, useParameters } from '../hooks/url.ts';
import { WaitingRecipe } from '../recipes/WaitingRecipe.tsx';
import { Empty } from '../ui/Empty.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Notice, Offline } from '../ui/Notice.tsx';
import { repoName } from '../ui/RepoName.tsx';
import { capitalised } from '../ui/text.ts';
import { BulkBar } from './BulkBar.tsx';
import { NextButton } from './NextButton.tsx';
import { MINE, SECTIONS, tasksQuery } from './sections.ts';
import { useSelection } from './selection.tsx';
import { TaskSection } from './TaskSection.tsx';

export function Inbox(): ReactNode {
  useTitle('Inbox');
  const parameters = useParameters();
  const search = useDebounced(parameters.get('search')?.trim(), 200);
  const filter = {
    search,
    repo: parameters.get('repo'),
    stage: parameters.get('stage'),
    priority: parameters.get('priority'),
  };
  const chosen = SECTIONS.find(({ name }) => name === parameters.get('show'));
  const isFiltered = chosen !== undefined || Object.values(filter).some(Boolean);
  const matches = useInfiniteQuery(tasksQuery({ ...filter, ...chosen?.filter }));
  const mine = useInfiniteQuery(tasksQuery({ ...filter, ...MINE.filter }));
  const selection = useSelection(JSON.stringify([filter, chosen?.name]));
  useScrollRestoration(matches.data !== undefined);

  return (
    <div className="page stack loose">
      <div className="row inbox-heading">
        <h1 className="grow">Inbox</h1>
        {!!mine.data?.pages[0]?.tasks.length && <NextButton filter={filter} />}
      </div>
      {!canWrite() && (
        <Notice tone="info">
          You are a viewer, so nothing waits for you. You can read every task, and an admin can make you a
          reviewer.
        </Notice>
      )}
      <WaitingRecipe />
      {(isFiltered || matches.data?.pages[0]?.tasks.length !== 0 || matches.isPlaceholderData) && <Filters />}
      <Loaded query={matches}>
        {({ pages }) => {
          if (pages[0]?.tasks.length === 0) return isFiltered ? <NoMatch /> : <NoTasks />;
          return (chosen ? [chosen] : SECTIONS).map((section) => (
            <Fragment key={section.name}>
              <TaskSection
                section={section}
                filter={filter}
                showsEmpty={section === MINE && !isFiltered && canWrite()}
                selection={selection}
              />
              {section === MINE && !isFiltered && <OpenGroups />}
            </Fragment>
          ));
        }}
      </Loaded>
      <BulkBar selection={selection} />
      {matches.isRefetchError && <Offline />}
    </div>
  );
}

function Filters(): ReactNode {
  const parameters = useParameters();
  const repositories = useQuery(repositoriesQuery).data ?? [];
  const searchField = useRef<HTMLInputElement>(null);
  useShortcuts({ '/': () => searchField.current?.focus() });

  const bound = (name: string) => ({
    value: parameters.get(name) ?? '',
    onChange: ({ target }: { target: { value: string } }) => setParameters({ [name]: target.value }),
  });
  const choice = (name: string, label: string, any: string, options: [string, string][]): ReactNode => (
    <select aria-label={label} {...bound(name)}>
      {[['', any], ...options].map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );

  return (
    <search className="filters">
      <input
        ref={searchField}
        type="search"
        aria-label="Search"
        placeholder="Search by title, key or repository"
        maxLength={LIMITS.name}
        {...bound('search')}
      />
      {choice(
        'show',
        'Status',
        'Any status',
        SECTIONS.map(({ name, title }) => [name, title]),
      )}
      {choice(
        'stage',
        'Stage',
        'Any stage',
        STAGES.map((stage) => [stage, capitalised(stage.replace('-', ' '))]),
      )}
      {choice(
        'priority',
        'Priority',
        'Any priority',
        PRIORITIES.map((priority) => [priority, capitalised(priority)]),
      )}
      {choice(
        'repo',
        'Repository',
        'Any repository',
        repositories.map((repo) => [repo, repoName(repo, repositories)]),
      )}
    </search>
  );
}

function NoMatch(): ReactNode {
  return (
    <Empty icon={SearchX} title="No task matches">
      <Link href="/" className="button">
        Clear the filters
      </Link>
    </Empty>
  );
}

function NoTasks(): ReactNode {
  return (
    <Empty icon={InboxIcon} title="No tasks yet">
      <p>
        Give HULA an issue. It finds the files, plans and writes the code, and waits for you after each step.
      </p>
      {canWrite() && (
        <Link href="/new" className="button primary">
          Start the first task
        </Link>
      )}
    </Empty>
  );
}
