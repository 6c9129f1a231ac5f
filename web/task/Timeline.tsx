import {
  Ban,
  Bell,
  Check,
  CircleAlert,
  Dot,
  Eye,
  Flag,
  GitBranch,
  GitCommitVertical,
  GitPullRequest,
  type LucideIcon,
  MessageCircleQuestion,
  MessageSquare,
  Pencil,
  Play,
  Sparkles,
  Terminal,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import {
  actorLabel,
  type Decision,
  type EventType,
  POLICY_ACTOR,
  SYSTEM_ACTOR,
  type TaskEvent,
} from '../../contracts/events.ts';
import { type Blocked, isQuestion } from '../../contracts/task.ts';
import { Attachments } from '../attachments/Attachments.tsx';
import { numberIn, useParameters } from '../hooks/url.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Log } from '../ui/Log.tsx';
import { Time } from '../ui/Time.tsx';
import { capitalised, visibleLines, withVisibleControls } from '../ui/text.ts';

const ICONS: Partial<Record<EventType, [LucideIcon, tone: string]>> = {
  created: [Play, 'info'],
  'model-call': [Sparkles, 'muted'],
  'tool-call': [Terminal, 'muted'],
  revision: [GitCommitVertical, 'info'],
  'review-requested': [Eye, 'warning'],
  approved: [Check, 'success'],
  revised: [MessageSquare, 'info'],
  edited: [Pencil, 'info'],
  'issue-changed': [Pencil, 'warning'],
  refused: [Ban, 'danger'],
  reminder: [Bell, 'warning'],
  blocked: [CircleAlert, 'danger'],
  resumed: [Play, 'info'],
  pushed: [GitBranch, 'success'],
  'pull-request-opened': [GitPullRequest, 'success'],
  done: [Flag, 'info'],
};

const FORMATTERS = {
  prompt(content: string): string {
    const { system, user } = JSON.parse(content);
    const parts = [user].flat().map((part) => part.text ?? (part.name ? `[The image ${part.name}]` : part));
    return [system, ...parts].join('\n\n');
  },
  reply(content: string): string {
    const { text, refusal, calls } = JSON.parse(content);
    const made = calls.map((call: { name: string; arguments: string }) => `${call.name} ${call.arguments}`);
    return [text, refusal, ...made].filter(Boolean).join('\n\n') || '(The reply is empty.)';
  },
  output: (content: string): string => content,
};
type Part = keyof typeof FORMATTERS;

export function Timeline({ events }: { events: TaskEvent[] }): ReactNode {
  return (
    <ol className="card timeline" aria-label="Timeline">
      {events.map((event) => (
        <Entry key={event.id} event={event} />
      ))}
    </ol>
  );
}

function scrollTo(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'center' });
}

function Entry({ event }: { event: TaskEvent }): ReactNode {
  const { type, actor, verified, text, data, at } = event;
  const question = type === 'blocked' && isQuestion(data as Blocked) ? (data as Blocked) : undefined;
  const [Icon, tone] = question ? [MessageCircleQuestion, 'warning'] : (ICONS[type] ?? [Dot, 'muted']);
  const isPerson = !verified || ![SYSTEM_ACTOR, POLICY_ACTOR].includes(actor);
  const { feedback = '', comments = [], attachments } = data as Partial<Decision>;
  // The text ends with the question, or an excerpt of the feedback. Drop it, because that is quoted in full below.
  const isQuoted = question || (isPerson && (feedback || comments.length > 0));
  const headline = withVisibleControls(isQuoted ? text.replace(/: .*/s, '') : text);
  const sentence = isPerson ? headline.charAt(0).toLowerCase() + headline.slice(1) : headline;
  const isLinked = numberIn(useParameters(), 'event') === event.id;

  return (
    <li aria-current={isLinked || undefined} ref={isLinked ? scrollTo : undefined}>
      <Icon className={tone} />
      <div className={tone === 'muted' ? 'grow muted' : 'grow'}>
        {isPerson && <strong>{actorLabel(event)} </strong>}
        {type === 'revision' ? (
          <Link href={`${location.pathname}?revision=${data.revision}`}>{headline}</Link>
        ) : (
          sentence
        )}
        {(type === 'model-call' || type === 'tool-call') && <Exchange data={data} />}
        {question && (
          <blockquote>
            {withVisibleControls([question.reason, ...(question.options ?? [])].join('\n– '))}
          </blockquote>
        )}
        {feedback && <blockquote>{visibleLines(feedback)}</blockquote>}
        {comments.map(({ id, path, line, text: words, resolved }) => (
          <blockquote key={id ?? `${path}${line}${words}`}>
            <span className="mono">{withVisibleControls(line ? `${path}:${line}` : path)}</span>{' '}
            {visibleLines(words)} {resolved && '(resolved)'}
          </blockquote>
        ))}
        <Attachments attachments={attachments} />
      </div>
      <small>
        <Time at={at} />
      </small>
    </li>
  );
}

function Exchange({ data }: { data: TaskEvent['data'] }): ReactNode {
  const [open, setOpen] = useState<Part>();
  return (
    <>
      {(Object.keys(FORMATTERS) as Part[])
        .filter((part) => data[part])
        .map((part) => (
          <button key={part} type="button" className="link spaced" onClick={() => setOpen(part)}>
            {capitalised(part)}
          </button>
        ))}
      {open && (
        <Dialog
          title={`The ${open} of the ${data.step ?? data.tool} step`}
          isWide
          onClose={() => setOpen(undefined)}
        >
          <Log hash={String(data[open])} label={open} read={FORMATTERS[open]} />
        </Dialog>
      )}
    </>
  );
}
