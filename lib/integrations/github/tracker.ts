import { z } from 'zod';
import { isSameName } from '../../config/connections.ts';
import { ifVisible, time } from '../http.ts';
import { locateOnForge, mentionedIssues, splitIssueId } from '../issue-keys.ts';
import type { Service } from '../service.ts';
import { type StopEvent, stopEventsOf, type Tracker } from '../tracker.ts';
import { githubApi } from './api.ts';
import { githubFiles } from './files.ts';
import {
  closeIssue,
  discussionOf,
  issueSchema,
  listChangedIssues,
  readIssue,
  readProbe,
  userSchema,
} from './shared.ts';

const eventSchema = z.object({
  id: z.int(),
  event: z.string(),
  actor: userSchema,
  created_at: time,
  commit_id: z.string().nullish(),
  label: z.object({ name: z.string() }).nullish(),
});

export function githubTracker(service: Service): Tracker {
  const { connection } = service;
  const apiOf = (project: string) => githubApi({ ...service, project });

  return {
    locate: (text) => locateOnForge(connection, text),
    listChanged: (project, since) => listChangedIssues(apiOf(project), since),
    probes: (project) => [readProbe(apiOf(project), 'read issues', 'Issues: write', '/issues')],

    issue(id) {
      const { project, number } = splitIssueId(id);
      const api = apiOf(project);
      const issue = `${api.path}/issues/${number}`;
      const listEvents = () => api.client.list(`${issue}/events`, eventSchema, api.pageSize);
      return {
        ...discussionOf(api, number, githubFiles({ ...service, project }, number)),
        read: () => readIssue(api, number),
        async listRelated() {
          const parent = await ifVisible(api.client.get(`${issue}/parent`, issueSchema));
          const parentId = parent && locateOnForge(connection, parent.html_url);
          const mentioned = mentionedIssues(project, (await readIssue(api, number)).description);
          return [...(parentId ? [{ relation: 'is the parent', id: parentId }] : []), ...mentioned];
        },
        async findLabelEvent(name) {
          const last = (await listEvents()).findLast(
            ({ event, label }) => event === 'labeled' && isSameName(label?.name ?? '', name),
          );
          return last && { id: String(last.id), by: last.actor, at: last.created_at };
        },
        async listStopEvents(name) {
          const current = await readIssue(api, number);
          const history = (await listEvents()).flatMap(
            ({ id, event, actor, created_at, label, commit_id }): StopEvent[] => {
              const common = { id: String(id), by: actor, at: created_at };
              if (event === 'closed') return [{ ...common, kind: 'closed', isFromCode: !!commit_id }];
              return event === 'unlabeled' && isSameName(label?.name ?? '', name)
                ? [{ ...common, kind: 'unlabelled' }]
                : [];
            },
          );
          return stopEventsOf(current, name, history);
        },
        close: () => closeIssue(api, number),
      };
    },
  };
}
