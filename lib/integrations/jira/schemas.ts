import { z } from 'zod';
import { text, time } from '../http.ts';
import { priorityNamed, priorityOfLabels } from '../priorities.ts';
import type { Person } from '../service.ts';
import type { ChangedIssue } from '../tracker.ts';

/** In a Service Management project, a comment without this property is shown and mailed to the customer. */
export const AUDIENCE = 'sd.public.comment';

export const userSchema = z
  .object({ accountId: text, name: text, displayName: text, accountType: text })
  .transform(
    ({ accountId, name, displayName, accountType }): Person => ({
      id: accountId || name,
      name: displayName || name,
      isBot: accountType === 'app',
    }),
  );

const statusSchema = z
  .object({ name: z.string(), statusCategory: z.object({ key: z.string() }).optional() })
  .optional();
export const isOpenAt = (status: z.infer<typeof statusSchema>): boolean =>
  status?.statusCategory?.key !== 'done';

/** A priority that was renamed or translated usually keeps the icon of its level. */
const prioritySchema = z
  .object({ name: text, iconUrl: text })
  .nullish()
  .transform((field) =>
    field
      ? (priorityNamed(field.name) ??
        priorityNamed(/\/priorities\/([a-z]+)(?:_new)?\.\w+$/.exec(field.iconUrl)?.[1] ?? ''))
      : undefined,
  );

export const changedIssueSchema = z
  .object({
    id: z.string(),
    fields: z.object({ priority: prioritySchema, labels: z.array(z.string()).nullish() }).nullish(),
  })
  .transform(
    ({ id, fields }): ChangedIssue => ({
      id,
      priority: fields?.priority ?? priorityOfLabels(fields?.labels ?? []),
    }),
  );

const other = z.object({ id: z.string() }).optional();
export const issueSchema = z.object({
  id: z.string(),
  key: z.string(),
  names: z.record(z.string(), z.string()).optional(),
  renderedFields: z.record(z.string(), z.unknown()).nullish(),
  fields: z.looseObject({
    summary: z.string(),
    project: z.object({ key: z.string() }),
    components: z.array(z.object({ name: z.string() })).nullish(),
    labels: z.array(z.string()).nullish(),
    assignee: userSchema.nullish(),
    status: statusSchema,
    priority: prioritySchema,
    parent: other,
    attachment: z
      .array(
        z.object({
          id: z.coerce.string(),
          filename: z.string(),
          size: z.number().optional(),
          author: userSchema.nullish(),
        }),
      )
      .nullish(),
    issuelinks: z
      .array(
        z.object({
          type: z.object({ inward: z.string(), outward: z.string() }),
          inwardIssue: other,
          outwardIssue: other,
        }),
      )
      .nullish(),
  }),
});

export const historySchema = z.object({
  fields: z.object({
    creator: userSchema.nullish(),
    created: time,
    status: statusSchema,
    labels: z.array(z.string()).nullish(),
  }),
  changelog: z.object({
    histories: z.array(
      z.object({
        id: z.string(),
        author: userSchema.optional(),
        created: time,
        items: z.array(z.object({ field: z.string(), fromString: text, toString: z.unknown() })),
      }),
    ),
  }),
});

export const commentSchema = z.object({
  id: z.string(),
  author: userSchema.optional(),
  updateAuthor: userSchema.optional(),
  body: z.unknown(),
  renderedBody: text,
  created: time,
  updated: time.optional(),
  visibility: z.unknown().optional(),
  jsdPublic: z.boolean().optional(),
  properties: z.array(z.object({ key: z.string(), value: z.unknown() })).nullish(),
});
const internalSchema = z.object({ internal: z.literal([true, 'true']) });

/** Data Center has no `jsdPublic`. */
export function isRestricted({ visibility, jsdPublic, properties }: z.infer<typeof commentSchema>): boolean {
  const audience = properties?.find(({ key }) => key === AUDIENCE)?.value;
  return !!visibility || jsdPublic === false || internalSchema.safeParse(audience).success;
}
