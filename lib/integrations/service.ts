import type { Connection } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';

/** One connection, as it is used for one project. */
export interface ServiceContext {
  settings: Settings;
  connection: Connection;
  project: string;
  signal?: AbortSignal;
}

export interface Person {
  /** What an allow-list and a mention name: a login, or an account's id. */
  id: string;
  name: string;
  /** The other id that some services have for a person. */
  altId?: string;
  isBot?: boolean;
}

/** A comment, as Markdown. */
export interface Comment {
  id: string;
  author: Person;
  text: string;
  at: number;
  editedAt?: number;
  /** Hidden from some who can read the issue. */
  isPrivate?: boolean;
}

export interface Message {
  markdown: string;
  mentions: Person[];
  /** By which HULA knows the comment as its own. */
  marker: string;
}

/** Where people talk about one thing: an issue, or a pull request. */
export interface Discussion<Entry extends Comment = Comment> {
  /** Oldest first. */
  listComments(): Promise<Entry[]>;
  postComment(message: Message): Promise<void>;
  /** Whether the service itself says that a person may write to the repository. */
  hasWriteAccess(person: Person): Promise<boolean>;
}

/** Something that a connection must be able to do, and the scope or right that it takes. */
export interface Probe {
  ability: string;
  needs: string;
  /** Gives false, or throws, if it cannot. */
  run(): Promise<unknown>;
}

export function byTime<T extends Comment>(remarks: T[]): T[] {
  return remarks.toSorted((a, b) => a.at - b.at);
}

export async function isAuthorized(
  { allow }: Connection,
  discussion: Pick<Discussion, 'hasWriteAccess'>,
  person: Person,
): Promise<boolean> {
  return isListed(allow, person) || discussion.hasWriteAccess(person);
}

/** Some CI accounts are ordinary users to their service, so the operator names them. */
export function isBotOrIgnored({ ignore }: Connection, person: Person): boolean {
  return !!person.isBot || isListed(ignore, person);
}

function isListed(list: string[], { id, altId }: Person): boolean {
  return list.some((entry) => [id, altId].some((own) => own?.toLowerCase() === entry.toLowerCase()));
}
