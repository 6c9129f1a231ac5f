import { parse } from 'yaml';
import { z } from 'zod';
import type { RuntimeName } from '../../../config/repo-schema.ts';
import { anyTable } from '../files.ts';
import { type Step, substitute, type Variables } from './shell.ts';

/** A container that runs beside the tests. */
export interface Container {
  image: string;
  hosts: string[];
  env: Variables;
  /** As Docker takes them, such as `5433:5432`. */
  ports: string[];
  command?: string;
}

export type Versions = Partial<Record<RuntimeName, string[]>>;

/** A job of any CI service, for one combination of its matrix. */
export interface Job {
  /** With the name of its file, where there can be several. */
  name: string;
  env: Variables;
  steps: Step[];
  containers: Container[];
  /** Over the whole matrix. */
  versions: Versions;
  /** The matrix's values: those of this combination, and all of them. */
  matrix?: { chosen: string[]; all: string[] };
}

export const text = z.string().catch('');

/** One text, or lists of them at any depth. */
export const texts = z
  .unknown()
  .optional()
  .transform((value) => [value].flat(10).filter((entry) => typeof entry === 'string'));

/** A map, or a list of `NAME=value`. A name with no value would come from the host, and is left out. */
export const variables = z
  .union([
    z
      .array(z.string())
      .transform((list) => list.flatMap((entry) => [...entry.matchAll(/^(\w+)=(.*)$/gs)]))
      .transform((matches) => Object.fromEntries(matches.map(([, name, value]) => [name, value]))),
    anyTable,
  ])
  .transform(
    (table): Variables =>
      Object.fromEntries(
        Object.entries(table).flatMap(([name, value]) => {
          const given = typeof value === 'string' ? value : anyTable.parse(value).value;
          return typeof given === 'string' ? [[name, given]] : [];
        }),
      ),
  )
  .catch({});

/** Lets variables refer to each other. */
export function resolved(env: Variables, around: Variables = env): Variables {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, substitute(value, around)]));
}

/** Every scalar is read as text, so that Python 3.10 is not 3.1. A broken file counts as empty. */
export function readYaml(source: string): Record<string, unknown> {
  try {
    const options = { schema: 'failsafe', merge: true, uniqueKeys: false, logLevel: 'error' } as const;
    const value = parse(source, options);
    // An alias may refer to its own parent, which this refuses.
    JSON.stringify(value);
    return anyTable.parse(value);
  } catch {
    return {};
  }
}

const RUNTIME_IMAGES: [RuntimeName, RegExp][] = [
  ['node', /(?:^|[/-])node:(\d+)/],
  ['bun', /\/bun:(\d+\.\d+)/],
  ['python', /(?:^|\/)python:(?:\d-)?(\d\.\d+)/],
  ['go', /(?:^|\/)(?:golang|go):(?:\d-)?(1\.\d+)/],
  ['rust', /(?:^|\/)rust:(1\.\d+)/],
  ['java', /(?:jdk|temurin|corretto)[:-]?(\d+)/],
];

export function versionsOfImages(images: string[]): Versions {
  return Object.fromEntries(
    RUNTIME_IMAGES.map(([name, tag]) => [name, images.flatMap((image) => tag.exec(image)?.[1] ?? [])]),
  );
}
