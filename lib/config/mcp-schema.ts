import { z } from 'zod';
import { duration, name, toMilliseconds } from '../../contracts/fields.ts';
import { headers, textOrSecret, variablesNamedIn, webAddress } from './fields.ts';

export const MCP_ROLES = ['investigate', 'code', 'setup', 'review'] as const;
export type McpRole = (typeof MCP_ROLES)[number];

const LONGEST_TIMEOUT = '10m';
const SECRET_VARIABLE = /(token|secret|password|passwd|api_?key|access_?key|private_?key)$/i;
const PLACEHOLDER = /\$\{[\w:]+\}|^\$[A-Z_]{2,}$/;
const AS_WRITTEN = 'is passed as it is written. For a variable, write { env: VARIABLE }';

const serverName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,23}$/, 'must be up to 24 small letters, digits and dashes');

const env = z.record(z.string(), textOrSecret).superRefine((all, context) => {
  for (const [variable, value] of Object.entries(all)) {
    const refuse = (message: string): void => context.addIssue({ code: 'custom', path: [variable], message });
    if (!/^[A-Za-z_]\w*$/.test(variable)) refuse("is not a variable's name");
    else if (typeof value !== 'string') continue;
    else if (SECRET_VARIABLE.test(variable)) refuse('is a secret, so name its variable: { env: VARIABLE }');
    else if (PLACEHOLDER.test(value)) refuse(AS_WRITTEN);
  }
});

const argument = textOrSecret.refine(
  (value) => typeof value !== 'string' || !PLACEHOLDER.test(value),
  AS_WRITTEN,
);

/** It is kept as it is written, since a server may need its final slash. */
const url = textOrSecret.superRefine((value, context) => {
  const [issue] = (typeof value === 'string' && webAddress.safeParse(value).error?.issues) || [];
  if (issue) context.addIssue({ code: 'custom', message: issue.message });
});

const toolNames = z.array(name.refine((tool) => !tool.includes('*'), 'must name one tool, with no *'));

const serverSchema = z
  .strictObject({
    command: z
      .string()
      .trim()
      .regex(/^(\/.+|[^/\s]+)$/, 'must be a program on PATH or an absolute path. Its arguments go in args')
      .optional(),
    args: z.array(argument).default([]),
    env: env.default({}),
    url: url.optional(),
    headers: headers.default({}),
    repos: z.array(z.string().trim().min(1)).nullable().default(null),
    timeout: duration
      .refine(
        (text) => toMilliseconds(text) <= toMilliseconds(LONGEST_TIMEOUT),
        `must be at most ${LONGEST_TIMEOUT}`,
      )
      .default('30s'),
    readOnly: toolNames.default([]),
    roles: z
      .record(z.string(), toolNames)
      .transform((roles): Partial<Record<McpRole, string[]>> => roles)
      .optional(),
  })
  .superRefine((server, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: 'custom', path, message });
    if (!server.command === !server.url)
      refuse([], server.url ? 'takes command or url, not both' : 'needs a command or a url');

    const [others, owner] = server.url
      ? [['args', 'env'] as const, 'command']
      : [['headers'] as const, 'url'];
    for (const key of others.filter((other) => Object.keys(server[other]).length > 0))
      refuse([key], `is only for a server with a ${owner}`);

    for (const [role, tools] of Object.entries(server.roles ?? {})) {
      if (!MCP_ROLES.some((known) => known === role))
        refuse(['roles', role], `is not a role. There are: ${MCP_ROLES.join(', ')}`);
      for (const [index, tool] of tools.entries())
        if (!server.readOnly.includes(tool))
          refuse(['roles', role, index], `names ${tool}, which is not in readOnly`);
    }
  });
export type McpServerConfig = z.infer<typeof serverSchema>;

export const mcpServersSchema = z.record(z.string(), serverSchema).superRefine((servers, context) => {
  for (const server of Object.keys(servers))
    for (const { message } of serverName.safeParse(server).error?.issues ?? [])
      context.addIssue({ code: 'custom', path: [server], message });
});

export function variablesOfServer(server: McpServerConfig): string[] {
  const { args, url: address = '' } = server;
  return variablesNamedIn([...args, address, ...Object.values(server.env), ...Object.values(server.headers)]);
}
