import type { Command } from 'commander';
import type { z } from 'zod';
import {
  describeGroupStatus,
  type Group,
  type GroupCommandName,
  needsPerson,
  type newGroupSchema,
} from '../contracts/groups.ts';
import { repoNameOf } from '../contracts/parts.ts';
import { describeSpending } from '../contracts/wording.ts';
import { type ApiClient, connect } from './client.ts';
import { asNumber } from './options.ts';
import { markSeen } from './seen.ts';
import { follow, followAndPresent, type OutputOptions } from './tasks/present.ts';
import { statusOf } from './tasks/render.ts';
import { colour, columns, command, indented, inform, plain, print, printJson, section } from './terminal.ts';

interface Options {
  json?: boolean;
}

const groupPath = (id: string): string => `/groups/${encodeURIComponent(id)}`;

/** Starts a group, and follows the task that plans it. */
export async function startGroup(
  api: ApiClient,
  request: z.input<typeof newGroupSchema>,
  options: OutputOptions,
): Promise<void> {
  const response = await api.request('/groups', request);
  const group = (await response.json()) as Group;
  const [lead] = group.tasks;
  if (response.status !== 201) inform(`The group ${group.id} is already open for this issue.`);
  else if (!options.json) inform(`Started the group ${group.id}. It goes on if you press Ctrl-C.`);
  if (response.status !== 201 || !lead) return present(api, group, options);
  if (!options.json) return followAndPresent(api, await api.task(lead.id), 1, options);

  if (options.wait !== false) markSeen(await follow(api, lead.id, 1, () => {}));
  printJson(await api.json<Group>(groupPath(group.id)));
}

function keyedTitleOf({ title, tasks: [lead] }: Group): string {
  return lead?.issueKey ? `${lead.issueKey} ${title}` : title;
}

function renderGroup(group: Group, url: string): string {
  const { id, plan, parts, tasks, repos } = group;
  const rows = parts.flatMap(({ number, title, repo, state, note, task: taskId }) => {
    const task = tasks.find((other) => other.id === taskId);
    const status = task && !note ? statusOf(task) : `${state}. ${plain(note)}`;
    return [
      indented(`${number}. ${title}, in ${repoNameOf(repo, repos)}`, 2),
      `     ${status}`,
      ...[task?.id, task?.pullRequest?.url].flatMap((fact) =>
        fact ? colour.dim(`     ${plain(fact)}`) : [],
      ),
    ];
  });
  const next = [
    ...tasks.flatMap((task) => (task.status === 'done' ? [] : command(`show ${task.id}`))),
    ...parts.flatMap((part) =>
      group.status === 'blocked' && needsPerson(part)
        ? ['start', 'drop'].map((verb) => command(`group ${verb} ${id} ${part.number}`))
        : [],
    ),
  ];
  const sections: [string, string[]][] = [
    [
      plain(keyedTitleOf(group)),
      [
        `  ${describeGroupStatus(group)}`,
        `  ${describeSpending(group)}`,
        colour.dim(`  ${url}${groupPath(id)}`),
      ],
    ],
    ['Overall plan', plan ? [indented(plan.summary, 2)] : []],
    ['Interface', plan?.interface ? [indented(plan.interface, 2)] : []],
    ['Parts', rows],
    [
      'History',
      group.history.map(({ actor, text, isRefusal }) =>
        indented(`${actor}: ${isRefusal ? 'Refused. ' : ''}${text}`, 2),
      ),
    ],
    ['Next', next.map((line) => `  ${line}`)],
  ];
  return sections.flatMap(([heading, lines]) => section(heading, lines)).join('\n\n');
}

function present(api: ApiClient, group: Group, { json }: Options): void {
  if (json) printJson(group);
  else print(renderGroup(group, api.url));
}

async function send(id: string, name: GroupCommandName, body: object, options: Options): Promise<void> {
  const api = connect();
  const response = await api.request(`${groupPath(id)}/${name}`, body);
  if (response.status === 202) inform('Sent. A worker will act on it.');
  present(api, (await response.json()) as Group, options);
}

export function addGroupCommands(program: Command): void {
  const groups = program.command('group').description('changes that take several pull requests');
  const withId = (name: string, description: string): Command =>
    groups
      .command(name)
      .description(description)
      .argument('<group>')
      .option('--json', 'print the group as JSON');

  groups
    .command('list', { isDefault: true })
    .description('list the open groups, newest first')
    .option('--all', 'with those that have ended')
    .option('--json', 'print JSON')
    .action(async ({ all, json }: Options & { all?: boolean }) => {
      const listed = await connect().json<{ groups: Group[] }>(`/groups${all ? '' : '?open=true'}`);
      if (json) return printJson(listed);
      const rows = listed.groups.map((group) => [
        group.id,
        describeGroupStatus(group),
        plain(keyedTitleOf(group)),
      ]);
      print(columns(rows).join('\n') || `No groups. \`${command('start --repos A,B')}\` starts one.`);
    });
  withId('show', 'show its plan and its parts').action(async (id: string, options: Options) => {
    const api = connect();
    present(api, await api.json<Group>(groupPath(id)), options);
  });
  withId('start', 'start a part now, or again')
    .argument('<part>', 'its number', asNumber)
    .action((id: string, part: number, options: Options) => send(id, 'start', { part }, options));
  withId('drop', 'go on without a part')
    .argument('<part>', 'its number', asNumber)
    .argument('[reason]')
    .action((id: string, part: number, reason: string | undefined, options: Options) =>
      send(id, 'drop', { part, reason }, options),
    );
  withId('cancel', 'end it and its open tasks')
    .argument('[reason]')
    .action((id: string, reason: string | undefined, options: Options) =>
      send(id, 'cancel', { reason }, options),
    );
}
