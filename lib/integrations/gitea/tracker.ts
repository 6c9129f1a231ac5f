import { z } from 'zod';
import { isSameName } from '../../config/connections.ts';
import {
  closeIssue,
  commentSchema,
  discussionOf,
  issueSchema,
  listChangedIssues,
  readIssue,
  readProbe,
} from '../github/shared.ts';
import { ifVisible, text, time } from '../http.ts';
import { locateOnForge, mentionedIssues, splitIssueId } from '../issue-keys.ts';
import type { Service } from '../service.ts';
import { type StopEvent, stopEventsOf, type Tracker } from '../tracker.ts';
import { giteaApi } from './api.ts';
import { giteaFiles } from './files.ts';

const eventSchema = commentSchema.extend({
  type: z.string(),
  label: z.object({ name: z.string() }).nullish(),
  ref_action: text,
  ref_issue: z.object({ pull_request: z.object({ merged_at: time.nullish() }).nullish() }).nullish(),
});
const LABEL_WAS_ADDED = '1';
const SAME_ACT_MS = 10_000;

/** A close does not name its cause. It follows at once on a commit's reference, or on the merge of a pull request that closes it. */
function isFromCode(close: z.infer<typeof eventSchema>, events: z.infer<typeof eventSchema>[]): boolean {
  return events.some(({ type, user, created_at, ref_action, ref_issue }) => {
    const isPush = type === 'commit_ref' && user.id === close.user.id;
    const at = isPush ? created_at : ref_action === 'closes' && ref_issue?.pull_request?.merged_at;
    return !!at && at <= close.created_at && close.created_at - at < SAME_ACT_MS;
  });
}

export function giteaTracker(service: Service): Tracker {
  const { connection } = service;
  const apiOf = (project: string) => giteaApi({ ...service, project });

  return {
    locate: (text) => locateOnForge(connection, text),
    listChanged: (project, since) => listChangedIssues(apiOf(project), since, { type: 'issues' }),
    probes: (project) => [readProbe(apiOf(project), 'read issues', 'the scope write:issue', '/issues')],

    issue(id) {
      const { project, number } = splitIssueId(id);
      const api = apiOf(project);
      const issue = `${api.path}/issues/${number}`;
      // The total count here covers only the current page, so read until an empty page.
      const listEvents = () =>
        api.client.pages(
          `${issue}/timeline`,
          z.array(eventSchema).nullable(),
          { ...api.pageSize, page: 1 },
          ({ body }, page) => ({
            items: body ?? [],
            next: body?.length ? { page: page + 1 } : undefined,
          }),
        );
      return {
        ...discussionOf(api, number, giteaFiles({ ...service, project }, api)),
        read: () => readIssue(api, number),
        async listRelated() {
          const needed =
            (await ifVisible(api.client.list(`${issue}/dependencies`, issueSchema, api.pageSize))) ?? [];
          return [
            ...needed
              .flatMap(({ html_url }) => locateOnForge(connection, html_url) ?? [])
              .map((other) => ({ relation: 'blocks this', id: other })),
            ...mentionedIssues(project, (await readIssue(api, number)).description),
          ];
        },
        async findLabelEvent(name) {
          const last = (await listEvents()).findLast(
            ({ type, body, label }) =>
              type === 'label' && body === LABEL_WAS_ADDED && isSameName(label?.name ?? '', name),
          );
          return last && { id: String(last.id), by: last.user, at: last.created_at };
        },
        async listStopEvents(name) {
          const current = await readIssue(api, number);
          const history = (await listEvents()).flatMap((event, _, all): StopEvent[] => {
            const { id, type, body, user, created_at, label } = event;
            const common = { id: String(id), by: user, at: created_at };
            if (type === 'close') return [{ ...common, kind: 'closed', isFromCode: isFromCode(event, all) }];
            const isRemoval =
              type === 'label' && body !== LABEL_WAS_ADDED && isSameName(label?.name ?? '', name);
            return isRemoval ? [{ ...common, kind: 'unlabelled' }] : [];
          });
          return stopEventsOf(current, name, history);
        },
        close: () => closeIssue(api, number),
      };
    },
  };
}
