import { z } from 'zod';
import type { NamedAttachment } from '../../../contracts/attachments.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { validate } from '../../../contracts/validation.ts';
import type { ShellResult } from '../../environment/agent/workspace.ts';
import type { Locked } from '../../environment/setup/lockfiles.ts';
import type { Mirror } from '../../git/mirror.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import type { ToolSpec, Turn } from '../../model/messages.ts';
import type { Blobs } from '../../store/blobs.ts';

export interface SandboxAccess {
  shell(tree: string, command: string, timeout: string): Promise<ShellResult & { isReopened: boolean }>;
  /** Runs a package manager with the network, and updates the lockfiles. */
  lock(tree: string, command?: string): Promise<Locked>;
  /** Opens the sandbox anew, with a tree's dependencies. Returns why some may be missing. */
  reinstall(tree: string): Promise<string[]>;
}

export interface ToolContext {
  mirror: Mirror;
  /** The files as they are now. */
  files: Snapshot;
  baseCommit: string;
  /** HULA's own folder, which holds the search index. */
  home: string;
  /** Keeps the full text of a result that is cut. */
  blobs: Blobs;
  /** The characters that a result may take. A longer one is cut in the middle. */
  room: number;
  /** The conversation so far. */
  turns(): Promise<Turn[]>;
  attachments?: NamedAttachment[];
  /** Missing where commands may not run. */
  sandbox?: SandboxAccess;
}

export interface ShownImage {
  name: string;
  mediaType: string;
  bytes: Buffer;
}

export interface Observation {
  /** For the model. */
  text: string;
  images?: ShownImage[];
  /** The files afterwards, if they may have changed. */
  tree?: string;
  /** Files that it wrote and that look like source, but that git ignores. */
  ignored?: string[];
  isRefused?: boolean;
  /** The role's result, which ends its work. */
  submission?: object;
  /** For the reviewers. The work waits for their answer. */
  question?: { text: string; options: string[] };
}

/** Says why a call was not carried out, in words for the model that made it. */
export class ToolRefused extends Error {}

export function sandboxOf({ sandbox }: ToolContext): SandboxAccess {
  if (!sandbox) throw new ToolRefused('Commands cannot run here.');
  return sandbox;
}

export interface Tool extends ToolSpec {
  /** A line for the timeline. */
  describe(input: unknown): string;
  run(input: unknown, context: ToolContext): Promise<Observation>;
}

/** Only types and descriptions are sent. Servers that turn a schema into a grammar choke on patterns and long limits. */
export function plainSchemaOf(schema: z.ZodType): ToolSpec['parameters'] {
  return simplify(z.toJSONSchema(schema, { io: 'input' }));
}

/** Some servers refuse a field that has several types or none, so one that may be null is sent as its other type. */
function simplify(schema: unknown): ToolSpec['parameters'] {
  const given = schema as z.core.JSONSchema.BaseSchema;
  const { type, description, properties, required, items, enum: values } = { ...given.anyOf?.[0], ...given };
  const fields = properties && Object.entries(properties).map(([name, field]) => [name, simplify(field)]);
  return {
    type: [type].flat()[0],
    description,
    enum: values,
    items: items && simplify(items),
    properties: fields && Object.fromEntries(fields),
    required,
  };
}

/** One schema gives a tool its type, its validation and what the model is told of it. */
export function defineTool<Input>(tool: {
  name: string;
  description: string;
  schema: z.ZodType<Input>;
  describe(input: Input): string;
  run(input: Input, context: ToolContext): Promise<Observation>;
}): Tool {
  const { name, description, schema } = tool;
  // Models send null for what they mean to leave out.
  const read = (input: unknown) =>
    validate(schema, Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => value !== null)));

  return {
    name,
    description,
    parameters: plainSchemaOf(schema),
    describe(input) {
      const parsed = read(input);
      return parsed.ok ? tool.describe(parsed.value) : `Called ${name} wrongly`;
    },
    async run(input, context) {
      const parsed = read(input);
      if (!parsed.ok) throw new ToolRefused(`Wrong arguments. ${parsed.message}`);
      // No program accepts NUL in an argument, and a file that contains it is binary.
      if (Object.values(parsed.value as object).some((value) => String(value).includes('\0')))
        throw new ToolRefused('An argument holds a NUL character.');
      return tool.run(parsed.value, context);
    },
  };
}

/** A path from the root of the repository, even if it is written as the shell shows it. */
export const pathArgument = z
  .string()
  .max(LIMITS.path)
  .overwrite((path) =>
    path
      .trim()
      .replace(/^(\/workspace|\/.*\/checkouts\/agent-\w+)\/repo(\/|$)|^\.(\/|$)/, '')
      .replace(/\/$/, ''),
  )
  .describe('From the root of the repository');

/** Small models send numbers and flags as text. */
export const wholeNumber = z.preprocess(
  (value) => (typeof value === 'string' ? Number(value) : value),
  z.number().int().min(0).max(1e7),
);

export const flag = z.preprocess(
  (value) => (typeof value === 'string' && /^(true|false)$/i.test(value) ? /^t/i.test(value) : value),
  z.boolean(),
);
