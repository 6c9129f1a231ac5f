import { accountOf } from '../../contracts/events.ts';
import { isSeveralNames, SEVERAL_NAMES } from '../../contracts/reviewers.ts';
import type { TaskSetup } from '../../contracts/state.ts';
import { BUILT_IN_ADMIN, hasRole, type User } from '../../contracts/users.ts';
import type { Settings } from '../config/settings.ts';
import type { Store } from '../store/store.ts';
import { InputError } from '../system/errors.ts';

type Audience = Pick<TaskSetup, 'reviewers' | 'independentApproval'> & { ticket?: object | null };

function userNamed(name: string, users: User[]): User | undefined {
  return users.find((known) => [known.name, ...known.aliases].map(accountOf).includes(accountOf(name)));
}

/** Why a reviewer could never decide, if that is certain. */
function whyUnable(name: string, users: User[]): string | undefined {
  const user = userNamed(name, users);
  if (user) return hasRole(user.role, 'reviewer') ? undefined : 'is a viewer, who cannot decide';
  return isSeveralNames(name) ? SEVERAL_NAMES : undefined;
}

/** Such a name is only pointed out, since it may be a team's, or that of a user who is yet to be added. */
function isUnknown(name: string, users: User[], { config }: Settings, { ticket }: Audience): boolean {
  // An account in the tracker needs no user, nor does someone whom the proxy signs in. With no users, a name is only a label.
  const mayBeAnyone =
    ticket || hasRole(config.signInProxy?.defaultRole ?? 'viewer', 'reviewer') || users.length === 0;
  return !mayBeAnyone && accountOf(name) !== BUILT_IN_ADMIN && !userNamed(name, users);
}

function isOnlyRequester({ reviewers, independentApproval }: Audience): boolean {
  return (
    reviewers.length > 0 && reviewers.every((name) => independentApproval?.actors.includes(accountOf(name)))
  );
}

export async function findUnableReviewers(
  store: Store,
  settings: Settings,
  task: Audience,
): Promise<string[]> {
  const users = task.reviewers.length > 0 ? await store.users.list() : [];
  return task.reviewers.filter((name) => whyUnable(name, users) || isUnknown(name, users, settings, task));
}

/** Names that may be typing errors. They are accepted, since they may also be a team's, or an account's in a tracker. */
export async function describeUnknownReviewers(store: Store, names: string[]): Promise<string | undefined> {
  const users = names.length > 0 ? await store.users.list() : [];
  const unknown = names.filter((name) => accountOf(name) !== BUILT_IN_ADMIN && !userNamed(name, users));
  return users.length > 0 && unknown.length > 0 ? `No user is called ${unknown.join(' or ')}.` : undefined;
}

/** Refuses reviewers with whom a task would wait for nobody. */
export async function requireAbleReviewers(store: Store, task: Audience): Promise<void> {
  const users = task.reviewers.length > 0 ? await store.users.list() : [];
  for (const name of task.reviewers) {
    const cause = whyUnable(name, users);
    if (cause) throw new InputError(`reviewers: "${name}" ${cause}.`, 'reviewer-unable');
  }
  if (isOnlyRequester(task)) {
    const gates = task.independentApproval?.gates.join(', ');
    throw new InputError(
      `reviewers: names only the requester, who may not approve the ${gates}. Name someone else too.`,
      'reviewer-unable',
    );
  }
}

/** Of a project's reviewers, those who can decide this task. With none, it is left to anyone. */
export async function keepAbleReviewers(store: Store, task: Audience): Promise<string[]> {
  const users = task.reviewers.length > 0 ? await store.users.list() : [];
  const reviewers = task.reviewers.filter((name) => !whyUnable(name, users));
  return isOnlyRequester({ ...task, reviewers }) ? [] : reviewers;
}
