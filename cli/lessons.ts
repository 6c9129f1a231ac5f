import { type Command, Option } from 'commander';
import { describeSource, LESSON_STATUSES, type Lesson, type LessonList } from '../contracts/lessons.ts';
import { count, shorten } from '../contracts/wording.ts';
import { exportLessons } from '../lib/lessons/export.ts';
import { InputError } from '../lib/system/errors.ts';
import { splitPatterns } from '../lib/system/paths.ts';
import { type ApiClient, connect } from './client.ts';
import { knownRepoAddressOf } from './known-repo.ts';
import { hasSeenLesson, markLessonSeen } from './seen.ts';
import { colour, command, indented, inform, plain, print, printJson, verbatim } from './terminal.ts';

const QUOTED_IN_A_LIST = 300;

interface Rewording {
  text?: string;
  paths?: string[];
  everywhere?: boolean;
  seen?: string;
  json?: boolean;
}

const lessonPath = (id: string): string => `/lessons/${encodeURIComponent(id)}`;

function addPaths(given: string, earlier: string[] = []): string[] {
  return [...earlier, ...splitPatterns(given)];
}

/** Accepting never stands for "whatever it says by now". */
async function seenVersion(api: ApiClient, id: string): Promise<number> {
  const lesson = await api.json<Lesson>(lessonPath(id));
  if (hasSeenLesson(lesson)) return lesson.version;
  throw new InputError(
    `You have not seen lesson ${id} as it is now. Read it with \`${command(`lessons show ${id}`)}\`, or give --seen.`,
  );
}

function renderLesson(lesson: Lesson, { isWhole = false } = {}): string {
  const { id, repo, status, version, text, paths, source, history } = lesson;
  const record = history.map(
    ({ at, action, actor, text }) => `${at.slice(0, 10)} ${actor} ${action}: ${text}`,
  );
  return [
    colour.bold(plain(`Lesson ${id} for ${repo}: ${status}, version ${version}`)),
    indented(text, 2),
    indented(paths.length > 0 ? `In ${paths.join(', ')}` : 'In the whole repository', 2),
    ...(source
      ? [
          indented(`From ${source.author}, ${describeSource(source)}: ${source.url}`, 2),
          colour.dim(verbatim(isWhole ? source.quote : shorten(source.quote, QUOTED_IN_A_LIST), 4)),
        ]
      : []),
    ...(isWhole ? ['', ...record.map((line) => indented(line, 2))] : []),
  ].join('\n');
}

function renderLessons(lessons: Lesson[], options?: { isWhole: boolean }): string {
  const id = lessons.find(({ status }) => status === 'proposed')?.id;
  const next = id
    ? [`Decide: ${command(`lessons accept ${id}`)}, or ${command(`lessons reject ${id}`)}`]
    : [];
  return [...lessons.map((lesson) => renderLesson(lesson, options)), ...next].join('\n\n');
}

function present(lesson: Lesson, json: boolean | undefined, isWhole = false): void {
  if (json) printJson(lesson);
  else print(renderLessons([lesson], { isWhole }));
  markLessonSeen(lesson);
}

/** For the display of a task that has ended. */
export async function renderProposals(api: ApiClient, task: string): Promise<string[]> {
  const { lessons } = await api.json<LessonList>(
    `/lessons?${new URLSearchParams({ task, status: 'proposed' })}`,
  );
  lessons.forEach(markLessonSeen);
  return lessons.length > 0 ? [`Proposed from its reviews:\n\n${renderLessons(lessons.toReversed())}`] : [];
}

function addRewordingCommand(group: Command, name: 'accept' | 'edit', description: string): void {
  group
    .command(`${name} <id>`)
    .description(description)
    .option('--text <text>', 'a new wording')
    .option('--paths <paths...>', 'the folders, files or patterns that it holds for', addPaths)
    .addOption(new Option('--everywhere', 'make it hold in the whole repository').conflicts('paths'))
    .option('--seen <version>', 'the version that you read; by default, the one that you were shown')
    .option('--json', 'print JSON')
    .action(async (id: string, { text, paths, everywhere, seen, json }: Rewording) => {
      if (name === 'edit' && text === undefined && !paths && !everywhere)
        throw new InputError('Say what to change, with --text, --paths or --everywhere.');
      if (seen !== undefined && !/^[1-9]\d{0,8}$/.test(seen))
        throw new InputError('--seen: must be a version number');
      const api = connect();
      const change = {
        version: seen ? Number(seen) : await seenVersion(api, id),
        text,
        paths: everywhere ? [] : paths,
      };
      const lesson = await (name === 'edit'
        ? api.json<Lesson>(lessonPath(id), change, 'PATCH')
        : api.json<Lesson>(`${lessonPath(id)}/accept`, change));
      present(lesson, json);
    });
}

export function addLessonCommands(program: Command): void {
  const group = program.command('lessons').description('rules from past reviews, which later tasks follow');

  group
    .command('list', { isDefault: true })
    .description('list the lessons, newest first')
    .option('--repo <address>', "only this repository's")
    .addOption(new Option('--status <status>', 'only those with this status').choices(LESSON_STATUSES))
    .option('--task <id>', 'only those that were proposed after this task')
    .option('--before <id>', 'only those with a lower id')
    .option('--json', 'print JSON')
    .action(async ({ repo, json, ...filter }) => {
      const query = new URLSearchParams({ ...filter, ...(repo && { repo: await knownRepoAddressOf(repo) }) });
      const { lessons, total } = await connect().json<LessonList>(`/lessons?${query}`);
      if (json) printJson({ lessons, total });
      else print(lessons.length > 0 ? renderLessons(lessons) : 'No lessons.');
      lessons.forEach(markLessonSeen);
      if (total > lessons.length)
        inform(`${count(total - lessons.length, 'older lesson')}: add --before ${lessons.at(-1)?.id}`);
    });

  group
    .command('show <id>')
    .description('print a lesson, with its source and who did what')
    .option('--json', 'print JSON')
    .action(async (id: string, { json }) => present(await connect().json(lessonPath(id)), json, true));

  group
    .command('add <text>')
    .description('write a lesson yourself; it is in force at once')
    .option('--repo <address>', 'its repository', '.')
    .option('--paths <paths...>', 'the folders, files or patterns that it holds for', addPaths)
    .option('--json', 'print JSON')
    .action(async (text: string, { repo, paths, json }) =>
      present(await connect().json('/lessons', { repo: await knownRepoAddressOf(repo), text, paths }), json),
    );

  addRewordingCommand(group, 'accept', 'put a lesson in force, as it is or reworded');
  addRewordingCommand(group, 'edit', "change a lesson's text or paths");

  group
    .command('reject <id>')
    .description('decline a proposal, so that it is not made again')
    .option('--json', 'print JSON')
    .action(async (id: string, { json }) =>
      present(await connect().json(`${lessonPath(id)}/reject`, {}), json),
    );

  group
    .command('remove <id>')
    .description('take a lesson out of force')
    .option('--json', 'print JSON')
    .action(async (id: string, { json }) =>
      present(await connect().json(lessonPath(id), undefined, 'DELETE'), json),
    );

  group
    .command('export')
    .description("print a repository's accepted lessons as lines for AGENTS.md")
    .option('--repo <address>', 'the repository', '.')
    .action(async ({ repo }) => {
      const address = await knownRepoAddressOf(repo);
      const query = new URLSearchParams({ repo: address, status: 'accepted' });
      const { lessons } = await connect().json<LessonList>(`/lessons?${query}`);
      // The blank line keeps the heading apart from the end of a file that this is appended to.
      if (lessons.length > 0) process.stdout.write(`\n${exportLessons(lessons.toReversed())}`);
      else inform(plain(`${address} has no accepted lessons.`));
    });
}
