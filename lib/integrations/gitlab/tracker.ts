import { z } from 'zod';
import { isSameName } from '../../config/connections.ts';
import { ifVisible, text, time, webUrl } from '../http.ts';
import { forgeIssueId, locateOnForge, mentionedIssues, splitIssueId } from '../issue-keys.ts';
import { priorityOfLabels } from '../priorities.ts';
import type { Service } from '../service.ts';
import { type StopEvent, stopEventsOf, type Tracker } from '../tracker.ts';
import { discussionOf, gitlabApi, PAGE_SIZE, scopeProbe, userSchema } from './api.ts';

const issueSchema = z.object({
  iid: z.int(),
  web_url: webUrl,
  state: z.string(),
  title: z.string(),
  description: text,
  labels: z.array(z.string()),
  assignees: z.preprocess((users) => [users ?? []].flat(), z.array(userSchema)),
  confidential: z.boolean().nullish(),
  link_type: text,
});
const labelEventSchema = z.object({
  id: z.int(),
  user: userSchema,
  created_at: time,
  action: z.string(),
  label: z.object({ name: z.string() }).nullish(),
});
const stateEventSchema = z.object({
  id: z.int(),
  user: userSchema,
  created_at: time,
  state: z.string(),
  source_commit: text,
  source_merge_request_id: z.int().nullish(),
});

const RELATIONS: Record<string, string> = { blocks: 'is blocked by this', is_blocked_by: 'blocks this' };

export function gitlabTracker(service: Service): Tracker {
  const { connection } = service;
  const apiOf = (project: string) => gitlabApi({ ...service, project });

  return {
    locate: (pasted) => locateOnForge(connection, pasted),
    async listChanged(project, since) {
      const { client, path } = apiOf(project);
      const issues = await client.list(`${path}/issues`, issueSchema, {
        ...PAGE_SIZE,
        updated_after: new Date(since).toISOString(),
      });
      return issues
        .sort((a, b) => a.iid - b.iid)
        .map(({ iid, labels }) => ({ id: forgeIssueId(project, iid), priority: priorityOfLabels(labels) }));
    },
    probes(project) {
      const api = apiOf(project);
      return [
        scopeProbe(api),
        {
          ability: 'read issues',
          needs: 'the Reporter role',
          run: () => api.client.get(`${api.path}/issues`, z.unknown()),
        },
      ];
    },

    issue(id) {
      const { project, number } = splitIssueId(id);
      const api = apiOf(project);
      const { client } = api;
      const issue = `${api.path}/issues/${number}`;
      const listLabelEvents = async (name: string, wanted: 'add' | 'remove') =>
        (await client.list(`${issue}/resource_label_events`, labelEventSchema, PAGE_SIZE))
          .filter(({ action, label }) => action === wanted && isSameName(label?.name ?? '', name))
          .sort((a, b) => a.id - b.id)
          .map(({ id, user, created_at }) => ({ id: String(id), by: user, at: created_at }));
      return {
        ...discussionOf(api, `issues/${number}`),
        async read() {
          const { web_url, state, title, description, labels, assignees, confidential } = await client.get(
            issue,
            issueSchema,
          );
          return {
            id,
            key: id,
            url: web_url,
            project,
            components: labels,
            labels,
            isOpen: state === 'opened',
            priority: priorityOfLabels(labels),
            isPrivate: !!confidential,
            assignees,
            title,
            description,
            acceptance: '',
          };
        },
        async listRelated() {
          const linked = (
            (await ifVisible(client.get(`${issue}/links`, z.array(issueSchema)))) ?? []
          ).flatMap(({ web_url, link_type }) => {
            const other = locateOnForge(connection, web_url);
            return other ? [{ relation: RELATIONS[link_type] ?? 'is related', id: other }] : [];
          });
          return [...linked, ...mentionedIssues(project, (await client.get(issue, issueSchema)).description)];
        },
        findLabelEvent: async (name) => (await listLabelEvents(name, 'add')).at(-1),
        async listStopEvents(name) {
          const { state, labels } = await client.get(issue, issueSchema);
          const isOpen = state === 'opened';
          const changes = isOpen
            ? []
            : await client.list(`${issue}/resource_state_events`, stateEventSchema, PAGE_SIZE);
          const closes = changes
            .filter((event) => event.state === 'closed')
            .map(
              ({ id, user, created_at, source_commit, source_merge_request_id }): StopEvent => ({
                // These are numbered apart from the events of labels.
                id: `state-${id}`,
                kind: 'closed',
                by: user,
                at: created_at,
                isFromCode: !!(source_commit || source_merge_request_id),
              }),
            );
          const removals = (await listLabelEvents(name, 'remove')).map(
            (event): StopEvent => ({ ...event, kind: 'unlabelled' }),
          );
          return stopEventsOf({ isOpen, labels }, name, [...closes, ...removals]);
        },
        async close() {
          if ((await client.get(issue, issueSchema)).state === 'opened')
            await client.change('PUT', issue, { state_event: 'close' });
        },
      };
    },
  };
}
