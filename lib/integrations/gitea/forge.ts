import { z } from 'zod';
import type { Forge, ReviewComment } from '../forge.ts';
import {
  commentSchema,
  createPull,
  listFailedStatuses,
  pullRequestOf,
  pullSchema,
  readProbe,
  toComment,
  toPullRequest,
  toVerdict,
} from '../github/shared.ts';
import { encodePath, ifFound } from '../http.ts';
import { pushProbe } from '../push-probe.ts';
import type { Service } from '../service.ts';
import { giteaApi } from './api.ts';
import { giteaFiles, listCommentFiles } from './files.ts';

/** One of the two positions is the line, and the other is 0. */
const lineCommentSchema = commentSchema.extend({
  path: z.string(),
  position: z.int(),
  original_position: z.int(),
  resolver: z.unknown().optional(),
});

const rightsSchema = z.object({ permissions: z.object({ admin: z.boolean(), push: z.boolean() }) });

export function giteaForge(service: Service): Forge {
  const api = giteaApi(service);
  const { client, path } = api;
  const push = pushProbe(service, 'write access, with the scope write:repository');
  const readRights = async () => (await client.get(path, rightsSchema)).permissions;

  return {
    async findPullRequest(branch, base) {
      const pull = await ifFound(
        client.get(`${path}/pulls/${encodeURIComponent(base)}/${encodePath(branch)}`, pullSchema),
      );
      return pull && toPullRequest(pull);
    },
    createPullRequest: ({ branch, base, title, body, isDraft, reviewers }) =>
      createPull(api, { head: branch, base, title: isDraft ? `WIP: ${title}` : title, body }, reviewers),

    pullRequest: (number) =>
      pullRequestOf(api, number, giteaFiles(service, api), async (reviews) => {
        const comments: ReviewComment[] = [];
        for (const review of reviews.filter(({ comments_count }) => comments_count)) {
          // A review with comments on lines needs no text of its own, but may have files.
          const files = review.body ? [] : await listCommentFiles(api, review.html_url);
          if (files.length > 0) comments.push({ ...toVerdict(review), files });
          for (const comment of await client.get(
            `${path}/pulls/${number}/reviews/${review.id}/comments`,
            z.array(lineCommentSchema),
          )) {
            const { position, original_position, resolver } = comment;
            comments.push({
              ...toComment(comment, 'line'),
              path: comment.path,
              line: position || original_position || undefined,
              side: position ? 'new' : 'old',
              isResolved: !!resolver,
            });
          }
        }
        return comments;
      }),
    listFailures: (commit) => listFailedStatuses(api, commit),

    probes: () => [
      {
        ...push,
        // Gitea lets a mere reader begin a push, since one to refs/for/ opens a pull request.
        run: async () => (await readRights()).push && push.run(),
      },
      readProbe(api, "read pull requests' comments", 'the scope write:issue', '/issues/comments'),
      {
        ability: 'ask who has write access',
        needs: 'the admin role in the repository, or else an allow-list',
        run: async () => service.connection.allow.length > 0 || (await readRights()).admin,
      },
    ],
  };
}
