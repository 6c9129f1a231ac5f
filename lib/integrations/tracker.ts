import type { Priority } from '../../contracts/priority.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { isSameName } from '../config/connections.ts';
import type { ListedFile } from './attachments/files.ts';
import type { Discussion, Person, Probe } from './service.ts';

export interface TrackerIssue {
  /** Stays the same when the issue is moved or renamed, where the service allows. */
  id: string;
  key: string;
  url: string;
  project: string;
  components: string[];
  labels: string[];
  isOpen: boolean;
  /** From its priority field or its labels, if they give one. */
  priority?: Priority;
  /** Hidden from some who can read the project. */
  isPrivate?: boolean;
  assignees: Person[];
  title: string;
  description: string;
  acceptance: string;
  /** Where the service keeps a list of them. */
  files?: ListedFile[];
}

export type ChangedIssue = Pick<TrackerIssue, 'id' | 'priority'>;

export interface LabelEvent {
  id: string;
  by: Person;
  at: number;
}

export interface StopEvent extends LabelEvent {
  kind: 'closed' | 'unlabelled';
  /** The service says that a commit or a merge closed the issue. `by` is then who pushed or merged. */
  isFromCode?: boolean;
}

/** What a tracker's history says of closing an issue and of taking a label off it, in any order. */
export function stopEventsOf(
  { isOpen, labels }: Pick<TrackerIssue, 'isOpen' | 'labels'>,
  label: string,
  history: StopEvent[],
): StopEvent[] {
  const isInEffect = { closed: !isOpen, unlabelled: !labels.some((name) => isSameName(name, label)) };
  return history
    .toSorted((a, b) => a.at - b.at)
    .filter(
      (event, _, all) => isInEffect[event.kind] && event === all.findLast(({ kind }) => kind === event.kind),
    );
}

export interface IssueHandle extends Discussion {
  read(): Promise<TrackerIssue>;
  /** Its parent and the issues that are linked to it. */
  listRelated(): Promise<{ relation: string; id: string }[]>;
  /** The most recent event that added the label. */
  findLabelEvent(label: string): Promise<LabelEvent | undefined>;
  /**
   * The latest close, if the issue is closed, and the latest removal of the label, if it lacks that. Oldest
   * first, so there are at most two. No two events of an issue have the same id.
   */
  listStopEvents(label: string): Promise<StopEvent[]>;
  /** Leaves an issue that is closed as it is. Jira has `transition` instead. */
  close?(): Promise<void>;
  /** Both are idempotent. `transition` returns false if the issue's workflow does not offer it. */
  linkPullRequest?(pull: PullRequest, title: string): Promise<void>;
  transition?(name: string): Promise<boolean>;
}

export interface Tracker {
  /** The issue that a pasted link or key means, if it is one of this tracker's. */
  locate(text: string): string | undefined;
  issue(id: string): IssueHandle;
  /** A project's issues that have changed, or got a comment, since a time. The oldest comes first. */
  listChanged(project: string, since: number): Promise<ChangedIssue[]>;
  probes(project: string): Probe[];
}
