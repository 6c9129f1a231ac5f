import type { Command } from 'commander';
import type { Attachment } from '../../contracts/attachments.ts';
import type { Gate, Task } from '../../contracts/task.ts';
import { InputError } from '../../lib/system/errors.ts';
import { type ApiClient, connect } from '../client.ts';
import { asList, asNumber, withOutputOptions, withRevisionOption } from '../options.ts';
import { lastSeen } from '../seen.ts';
import { type AttachOptions, upload } from './attachments.ts';
import { type Editable, type EditContent, editableAt, editInEditor, FORMATS } from './editor.ts';
import { decide, type OutputOptions } from './present.ts';

/** A file's name, or true where the flag stands alone and means the editor. */
interface EditOptions extends OutputOptions, AttachOptions, Partial<Record<Editable, string | true>> {
  revision?: number;
  add?: string[];
  remove?: string[];
  detach?: string[];
  refresh?: boolean;
  base?: string;
  candidate?: number;
  checks?: string[];
  stage?: Gate;
}

export function addEditCommand(program: Command): void {
  withOutputOptions(withRevisionOption(program.command('edit <task>')))
    .description('make your own version a new revision; with no file, in $EDITOR')
    .option('--files [file]', 'the file list, as YAML or JSON')
    .option('--add <paths...>', 'add to the file list')
    .option('--remove <paths...>', 'remove from the file list')
    .option('--plan [file]', 'the plan, as YAML or JSON')
    .option('--patch [file]', 'the whole change against the base, as git diff writes it')
    .option('--issue [file]', 'the issue, with its title on the first line')
    .option('-a, --attach <files...>', "add to the issue's attachments")
    .option('--detach <names...>', "remove from the issue's attachments")
    .option('--refresh', 'take the text that the issue now has in its tracker')
    .option('--base <ref>', 'move the task to this branch, tag or commit')
    .option('--stage <stage>', 'with --issue, --attach or --base: the stage to start again from')
    .option('--candidate <number>', 'take another of the attempts', asNumber)
    .option('--checks <names>', 'run these checks, now and from now on', asList)
    .action(async (id: string, options: EditOptions) => {
      const api = connect();
      const task = await api.task(id);
      const { base, candidate, checks, stage } = options;
      const send = (content: EditContent, revision = lastSeen(task) ?? task.revision): Promise<void> =>
        decide(api, id, 'edit', { ...content, stage, revision: options.revision ?? revision }, options);

      const documents = (Object.keys(FORMATS) as Editable[]).filter((name) => options[name] !== undefined);
      const direct = Object.entries({
        issue: options.refresh ? newTextOf(task) : undefined,
        attachments: options.attach ?? options.detach,
        base,
        candidate,
        checks,
        files: changedList(task, options),
      }).filter(([, value]) => value !== undefined);
      if (documents.length + direct.length > 1) throw new InputError('One thing can be edited at a time.');
      if (options.attach || options.detach)
        return send({ issue: { attachments: await changedAttachments(api, task, options) } });
      if (direct.length > 0) return send(Object.fromEntries(direct));

      const [what = editableAt(task)] = documents;
      const file = options[what];
      if (typeof file === 'string') return send(FORMATS[what].read(file));
      // The editor shows the newest revision, so that is the one seen.
      return editInEditor(api, task, what, (content) => send(content, task.revision));
    });
}

function changedList({ files }: Task, { add, remove }: EditOptions): EditContent['files'] {
  if (!add && !remove) return undefined;
  const absent = remove?.find((path) => !files.some((file) => file.path === path));
  if (absent) throw new InputError(`--remove: ${absent} is not in the file list.`);
  return [...files.filter(({ path }) => !remove?.includes(path)), ...(add ?? [])];
}

async function changedAttachments(api: ApiClient, { id }: Task, options: EditOptions): Promise<Attachment[]> {
  const own = (await api.attachments(id)).filter(({ event }) => event === undefined);
  const absent = options.detach?.find((name) => !own.some((attachment) => attachment.name === name));
  if (absent) throw new InputError(`--detach: the issue has no attachment ${absent}.`);
  return [
    ...own.filter(({ name }) => !options.detach?.includes(name)),
    ...((await upload(api, options)) ?? []),
  ];
}

function newTextOf({ changedIssue }: Task): EditContent['issue'] {
  if (!changedIssue) throw new InputError('--refresh: the task has the newest text of its issue already.');
  const { title, description, attachments = [] } = changedIssue;
  return { title, description, attachments };
}
