import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Lesson } from '../contracts/lessons.ts';
import { isQuestion, type Task } from '../contracts/task.ts';
import { loadSettings } from '../lib/config/settings.ts';
import { InputError } from '../lib/system/errors.ts';
import { sha256 } from '../lib/system/hash.ts';
import { command } from './terminal.ts';

function markerFile(key: string): string {
  return join(loadSettings().home, 'seen', sha256(key).slice(0, 20));
}

function writeMarker(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text);
}

/** With the time of its start, since another server can have a task of the same id. */
function fileOf({ id, createdAt }: Task): string {
  return markerFile(`${id} ${createdAt}`);
}

/** Notes which revision this person was shown, so that a later command can name it for them. */
export function markSeen(task: Task): void {
  const file = fileOf(task);
  writeMarker(file, String(task.revision));
  if (task.blocked && isQuestion(task.blocked)) writeMarker(`${file}.question`, task.blocked.reason);
}

/** Whether the last question that this person was shown is not the open one. */
export function sawOtherQuestion(task: Task): boolean {
  const file = `${fileOf(task)}.question`;
  return existsSync(file) && readFileSync(file, 'utf8') !== task.blocked?.reason;
}

export function lastSeen(task: Task): number | undefined {
  try {
    return Number(readFileSync(fileOf(task), 'utf8'));
  } catch {
    return undefined;
  }
}

/** An approval never stands for "whatever is newest". */
export function requireSeen(task: Task): number {
  const revision = lastSeen(task);
  if (revision !== undefined) return revision;
  throw new InputError(
    `--revision: is needed until you have looked at the task with \`${command(`show ${task.id}`)}\`.`,
  );
}

/** Whatever shows a plan shows the files that wait with it. A stale revision is left for the task to refuse. */
export function requireFilesSeen(task: Task, revision: number): number | undefined {
  if (!task.pendingFiles || task.status !== 'review' || revision !== task.revision) return undefined;
  if (lastSeen(task) === revision) return task.pendingFiles;
  throw new InputError(
    `Approving this plan approves its files too. Look at both with \`${command(`show ${task.id}`)}\`, or give --files-revision.`,
  );
}

function lessonFileOf({ id, repo, version, text }: Lesson): string {
  return markerFile(JSON.stringify([id, repo, version, text]));
}

export function markLessonSeen(lesson: Lesson): void {
  writeMarker(lessonFileOf(lesson), '');
}

/** Whether this person was shown the lesson in its present wording. */
export function hasSeenLesson(lesson: Lesson): boolean {
  return existsSync(lessonFileOf(lesson));
}
