import { basename } from 'node:path';
import type { Command } from 'commander';
import {
  type Attachment,
  describeSize,
  type NamedAttachment,
  TOO_MANY,
} from '../../contracts/attachments.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { InputError } from '../../lib/system/errors.ts';
import { readUserFile } from '../../lib/system/user-files.ts';
import { type ApiClient, connect } from '../client.ts';
import { colour, inform, plain, print, printJson, table } from '../terminal.ts';

export interface AttachOptions {
  attach?: string[];
}

export function withAttachOption(command: Command): Command {
  return command.option(
    '-a, --attach <files...>',
    'screenshots, logs or other text files; - is standard input',
  );
}

/** Reads every file before it sends any, so that a wrong name costs nothing. */
export async function upload(api: ApiClient, { attach }: AttachOptions): Promise<Attachment[] | undefined> {
  if (!attach) return undefined;
  const paths = [...new Set(attach)];
  if (paths.length > LIMITS.attachments) throw new InputError(`--attach: ${TOO_MANY}.`);
  const files = paths.map((path) => ({
    name: path === '-' ? 'input.txt' : basename(path),
    bytes: readUserFile(path, LIMITS.attachmentBytes, describeSize(LIMITS.attachmentBytes)),
  }));

  const attachments: Attachment[] = [];
  for (const { name, bytes } of files) attachments.push(await api.upload(name, bytes));
  for (const { name, unread, caveat } of attachments) {
    const warning = unread ? `the model will not be given it: ${unread}` : caveat;
    if (warning) inform(colour.yellow(plain(`${name} is attached, but ${warning}.`)));
  }
  return attachments;
}

function renderAttachments(attachments: NamedAttachment[]): string {
  const rows = attachments.map(({ name, bytes, blob, event, unread }) => [
    name,
    blob ? describeSize(bytes) : '',
    event ? 'feedback' : 'the issue',
    unread ? `no: ${unread}` : 'yes',
  ]);
  return table(['NAME', 'SIZE', 'FROM', 'READABLE'], rows, 'No attachments.');
}

export function addAttachmentsCommand(program: Command): void {
  program
    .command('attachments <task> [name]')
    .description("list a task's attachments, or write one to standard output")
    .option('--json', 'print the list as JSON')
    .action(async (id: string, name: string | undefined, { json }: { json?: boolean }) => {
      const api = connect();
      const attachments = await api.attachments(id);
      if (name === undefined)
        return json ? printJson({ attachments }) : print(renderAttachments(attachments));

      const found = attachments.find((attachment) => attachment.name === name.normalize());
      if (!found)
        throw new InputError(
          `${name}: the task has no such attachment. With no name, this command lists them.`,
        );
      if (!found.blob) throw new InputError(`${name}: was not stored: ${found.unread}.`);
      // Its bytes could drive the terminal.
      if (process.stdout.isTTY) throw new InputError(`${name}: send it to a file or a pipe, as with > FILE.`);
      process.stdout.write(await api.blob(found.blob));
    });
}
