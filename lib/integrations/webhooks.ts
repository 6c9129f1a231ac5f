import { createHmac } from 'node:crypto';
import { z } from 'zod';
import type { Connection } from '../config/schema.ts';
import { isSameSecret } from '../system/hash.ts';
import { forgeIssueId } from './issue-keys.ts';

export interface Delivery {
  header(name: string): string | undefined;
  /** The raw bytes, which the signature covers. */
  body: Buffer;
}

/** What a webhook refers to. Used only to decide what to poll. */
export interface Hint {
  issue?: string;
  /** A repository whose pull requests, branches or builds may have changed. */
  project?: string;
}

interface Vendor {
  verify(delivery: Delivery, secret: string): boolean;
  hint: z.ZodType<Hint>;
}

function hmacVerifier(name: string, prefix: string): Vendor['verify'] {
  return ({ header, body }, secret) =>
    isSameSecret(header(name) ?? '', prefix + createHmac('sha256', secret).update(body).digest('hex'));
}

/** The secret's prefix selects signing or the legacy secret token. Request headers must not influence that. */
const signedByGitlab: Vendor['verify'] = ({ header, body }, secret) => {
  if (!secret.startsWith('whsec_')) return isSameSecret(header('x-gitlab-token') ?? '', secret);
  const signature = createHmac('sha256', Buffer.from(secret.slice('whsec_'.length), 'base64'))
    .update(`${header('webhook-id')}.${header('webhook-timestamp')}.`)
    .update(body)
    .digest('base64');
  return (header('webhook-signature') ?? '')
    .split(' ')
    .some((given) => isSameSecret(given, `v1,${signature}`));
};

const project = z
  .string()
  .max(300)
  .regex(/^[\w.~-]+(\/[\w.-]+)+$/);

const githubHint = z
  .object({
    repository: z.object({ full_name: project }),
    issue: z.object({ number: z.int(), pull_request: z.unknown().optional() }).optional(),
  })
  .transform(
    ({ repository: { full_name }, issue }): Hint =>
      issue && !issue.pull_request
        ? { issue: forgeIssueId(full_name, issue.number) }
        : { project: full_name },
  );

const numbered = z.object({ iid: z.int().optional() }).nullish();
const gitlabHint = z
  .object({
    object_kind: z.string(),
    project: z.object({ path_with_namespace: project }),
    object_attributes: numbered,
    issue: numbered,
  })
  .transform(({ object_kind, project: { path_with_namespace: path }, object_attributes, issue }): Hint => {
    const number = (['issue', 'work_item'].includes(object_kind) ? object_attributes : issue)?.iid;
    return number ? { issue: forgeIssueId(path, number) } : { project: path };
  });

const dataCenterRepo = z.object({ slug: z.string(), project: z.object({ key: z.string() }) }).optional();
const dataCenterHint = z
  .object({
    repository: dataCenterRepo,
    pullRequest: z.object({ toRef: z.object({ repository: dataCenterRepo }) }).optional(),
  })
  .transform(({ repository, pullRequest }): Hint => {
    const repo = repository ?? pullRequest?.toRef.repository;
    return repo ? { project: `${repo.project.key}/${repo.slug}` } : {};
  });

/** Comment events may lack the issue. Its id is then taken from the comment's URL. */
const jiraHint = z
  .object({
    issue: z.object({ id: z.coerce.string().regex(/^\d{1,18}$/) }).optional(),
    comment: z.object({ self: z.string() }).optional(),
  })
  .transform(
    ({ issue, comment }): Hint => ({
      issue: issue?.id ?? /\/issue\/(\d{1,18})\//.exec(comment?.self ?? '')?.[1],
    }),
  );

const signedByAtlassian = hmacVerifier('x-hub-signature', 'sha256=');

const VENDORS: Record<Connection['type'], Vendor> = {
  github: { verify: hmacVerifier('x-hub-signature-256', 'sha256='), hint: githubHint },
  gitea: { verify: hmacVerifier('x-gitea-signature', ''), hint: githubHint },
  gitlab: { verify: signedByGitlab, hint: gitlabHint },
  bitbucket: {
    verify: signedByAtlassian,
    hint: z
      .object({ repository: z.object({ full_name: project }) })
      .transform(({ repository }) => ({ project: repository.full_name })),
  },
  'bitbucket-dc': { verify: signedByAtlassian, hint: dataCenterHint },
  jira: { verify: signedByAtlassian, hint: jiraHint },
  'jira-dc': { verify: signedByAtlassian, hint: jiraHint },
};

/** Returns undefined if the signature is invalid, and an empty hint for irrelevant events. */
export function readWebhook({ type }: Connection, secret: string, delivery: Delivery): Hint | undefined {
  const { verify, hint } = VENDORS[type];
  if (!verify(delivery, secret)) return undefined;
  try {
    const text = delivery.body.toString('utf8');
    return hint.parse(
      JSON.parse(text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text),
    );
  } catch {
    return {};
  }
}
