import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Document, stringify, visit } from 'yaml';
import { z } from 'zod';
import type { CommandInput } from '../../contracts/commands.ts';
import { chosenFileSchema, type Plan, planSchema } from '../../contracts/content.ts';
import { filePath } from '../../contracts/fields.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { latestGate } from '../../contracts/rules.ts';
import type { Gate, Task } from '../../contracts/task.ts';
import { InputError, messageOf } from '../../lib/system/errors.ts';
import { VERSION } from '../../lib/system/installation.ts';
import { readUserFile, readUserText } from '../../lib/system/user-files.ts';
import { parseYaml } from '../../lib/system/yaml.ts';
import type { ApiClient } from '../client.ts';
import { command } from '../terminal.ts';
import { readIssueFile } from './issue-file.ts';
import { unfinishedPatch } from './present.ts';

export type EditContent = Omit<CommandInput<'edit'>, 'revision'>;
export type Editable = 'issue' | 'files' | 'plan' | 'patch';

interface Format {
  fileName: string;
  write(task: Task, api: ApiClient): Promise<Buffer> | string;
  read(path: string, isFromEditor?: boolean): EditContent;
}

const PROSE = { holdsProse: true };
const STEP_HELP =
  '# Each step has a path, a change, and an action: modify, create, delete, or rename with `to`.\n';
const PLAN_HELP = `
# To modify or delete many files, give a pattern such as "src/**/*.ts" as the path, and perhaps \`containing: TEXT\`.
# \`criteria\` and \`assumptions\` are lists. For an issue that needs no change, give an \`answer\` and \`steps: []\`.
`;

/** HULA fills these in again from the base, so an edit of them would come to nothing. */
function withoutDerived(plan: Plan): Plan {
  const { steps, cause } = plan;
  return {
    ...plan,
    steps: steps.map((step) => ({ ...step, files: undefined })),
    cause: cause && { ...cause, lines: cause.lines.map((cited) => ({ ...cited, quote: undefined })) },
  };
}

/** Many editors trim the ends of lines, which would alter a reproduction's output unless it is quoted. */
function toYaml(value: object): string {
  const document = new Document(value);
  visit(document, {
    Scalar(_key, scalar) {
      if (/[ \t]$/m.test(String(scalar.value))) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ doubleQuotedAsJSON: true });
}

/** How each thing that a person can edit is written to a file, and read back. */
export const FORMATS: Record<Editable, Format> = {
  issue: {
    fileName: 'issue.md',
    write: ({ issue }) => `# ${issue.title}\n\n${issue.description}\n`,
    read: (path) => ({ issue: readIssueFile(path) }),
  },
  files: {
    fileName: 'files.yml',
    write: ({ files }) =>
      `# To add a file, add a line: - path/to/file\n${files.length > 0 ? stringify(files) : ''}`,
    read: (path) => ({
      files: parseYaml(readUserText(path), z.array(z.union([chosenFileSchema, filePath])), path, PROSE),
    }),
  },
  plan: {
    fileName: 'plan.yml',
    write({ plan, files, title }) {
      const outline = {
        summary: title,
        steps: files.map(({ path }) => ({ path, action: 'modify', change: '' })),
      };
      return STEP_HELP + toYaml(plan ? withoutDerived(plan) : outline) + PLAN_HELP;
    },
    read: (path) => ({ plan: parseYaml(readUserText(path), planSchema, path, PROSE) }),
  },
  patch: {
    fileName: 'change.patch',
    write: async (task, api) =>
      task.code ? api.blob(task.code.patch) : ((await unfinishedPatch(api, task)) ?? Buffer.alloc(0)),
    read(path, isFromEditor) {
      const patch = readUserFile(path, LIMITS.patchBytes);
      return { patch: { base64: (isFromEditor ? withSignature(patch) : patch).toString('base64') } };
    },
  },
};

/** A patch whose last lines were deleted looks cut off. A signature, as `git format-patch` writes it, marks its true end. */
function withSignature(patch: Buffer): Buffer {
  const text = patch.toString('latin1');
  const isUtf16 = text.includes('\0');
  return isUtf16 || text === ''
    ? patch
    : Buffer.from(`${text.replace(/\n$/, '')}\n-- \n${VERSION}\n`, 'latin1');
}

export function editableAt({ stage }: Task): Editable {
  return ({ files: 'files', plan: 'plan', code: 'patch' } satisfies Record<Gate, Editable>)[
    latestGate(stage)
  ];
}

/** Opens the content in the person's editor, and sends it. If that fails, their work stays on disk. */
export async function editInEditor(
  api: ApiClient,
  task: Task,
  what: Editable,
  send: (content: EditContent) => Promise<void>,
): Promise<void> {
  const format = FORMATS[what];
  const folder = mkdtempSync(join(tmpdir(), 'hula-edit-'));
  const path = join(folder, format.fileName);
  const before = Buffer.from(await format.write(task, api));
  writeFileSync(path, before);

  // The setting may hold arguments, as in `code --wait`, so a shell reads it. The path stays an argument.
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const { status } = spawnSync('/bin/sh', ['-c', `${editor} "$1"`, 'sh', path], { stdio: 'inherit' });
  const isUnchanged = readFileSync(path).equals(before);
  if (isUnchanged) rmSync(folder, { recursive: true });

  const editorError = status === 0 ? undefined : `EDITOR: ${editor} ended with code ${status}.`;
  if (isUnchanged) throw new InputError(editorError ?? 'Nothing was changed, so nothing was sent.');
  try {
    if (editorError) throw new InputError(editorError);
    await send(format.read(path, true));
    rmSync(folder, { recursive: true });
  } catch (error) {
    throw new InputError(
      `${messageOf(error)}\nYour version is kept. Send it with: ${command(`edit ${task.id} --${what} ${path}`)}`,
    );
  }
}
