import type { Connection } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import type { ListedFile, TextFiles } from './attachments/files.ts';

/** One connection, as it is used for one project. */
export interface Service {
  settings: Settings;
  connection: Connection;
  project: string;
  signal?: AbortSignal;
}

export interface Person {
  /** The login or account id, as used in allow-lists and mentions. */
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
  /** Where a person can read it. Jira's comments have none. */
  url?: string;
  /** Hidden from some who can read the issue. */
  isPrivate?: boolean;
  /** Where the service lists a comment's files with it. */
  files?: ListedFile[];
}

/** All that has been read of an issue, or of a pull request. */
export interface Thread {
  issue?: { files?: ListedFile[] };
  comments: Comment[];
}

export interface Message {
  markdown: string;
  mentions: Person[];
  /** Identifies the comment as HULA's. */
  marker: string;
}

/** The comments of an issue or a pull request. */
export interface Discussion<Entry extends Comment = Comment> {
  /** Oldest first. */
  listComments(): Promise<Entry[]>;
  postComment(message: Message): Promise<void>;
  /** Replaces the text of one of HULA's comments. Services do not reliably notify those whom an edit mentions. */
  updateComment(id: string, message: Message): Promise<void>;
  /** The text that `listComments` gives for a message, once it is posted. */
  textOf(message: Message): string;
  /** Whether a person is the account that HULA writes as. Undefined if that cannot be told. */
  isSelf(person: Person): Promise<boolean | undefined>;
  /** Whether the service itself says that a person may write to the repository. */
  hasWriteAccess(person: Person): Promise<boolean>;
  /** The files of a comment or, with none, of the issue itself. This downloads nothing. */
  filesOf(thread: Thread, comment?: Comment): Promise<TextFiles>;
}

/** A permission check for a connection, with the scope or role that it requires. */
export interface Probe {
  ability: string;
  needs: string;
  /** What is lost without it, if tasks still work. */
  otherwise?: string;
  /** Returns false, or throws, if the permission is missing. */
  run(): Promise<unknown>;
}

export function byTime<T extends Comment>(comments: T[]): T[] {
  return comments.toSorted((a, b) => a.at - b.at);
}

export async function isAuthorized(
  { allow }: Connection,
  discussion: Pick<Discussion, 'hasWriteAccess'>,
  person: Person,
): Promise<boolean> {
  return isListed(allow, person) || discussion.hasWriteAccess(person);
}

/** Some CI accounts look like ordinary users, so the operator can list them under `ignore`. */
export function isBotOrIgnored({ ignore }: Connection, person: Person): boolean {
  return !!person.isBot || isListed(ignore, person);
}

function isListed(list: string[], { id, altId }: Person): boolean {
  return list.some((entry) => [id, altId].some((own) => own?.toLowerCase() === entry.toLowerCase()));
}
