import { useQuery } from '@tanstack/react-query';
import { type FormEvent, type ReactNode, useId, useState } from 'react';
import type { Lesson } from '../../contracts/lessons.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { oneLine } from '../../contracts/wording.ts';
import { hasCode } from '../data/client.ts';
import { repositoriesQuery } from '../data/queries.ts';
import { Input, TextArea } from '../ui/Field.tsx';
import { FormDialog } from '../ui/FormDialog.tsx';
import { Failure } from '../ui/Notice.tsx';
import { type LessonRequest, useLessonRequest } from './queries.ts';

interface Props {
  /** As it was when the form opened, so that a colleague's rewording meanwhile is not overwritten unseen. */
  lesson?: Lesson;
  repo?: string;
  onClose(): void;
}

function requestFor(lesson: Lesson | undefined, repo: string, wording: object): LessonRequest {
  if (!lesson) return { method: 'POST', path: '/lessons', body: { repo, ...wording } };
  const body = { version: lesson.version, ...wording };
  return lesson.status === 'accepted'
    ? { method: 'PATCH', path: `/lessons/${lesson.id}`, body }
    : { method: 'POST', path: `/lessons/${lesson.id}/accept`, body };
}

/** Adds a lesson, edits an accepted one, or rewords a proposal and accepts it. */
export function LessonForm({ lesson, repo: givenRepo = '', onClose }: Props): ReactNode {
  const [repo, setRepo] = useState(givenRepo);
  const [text, setText] = useState(lesson?.text ?? '');
  const [paths, setPaths] = useState(lesson?.paths.join('\n') ?? '');
  const { mutate, isPending, error } = useLessonRequest(onClose);
  const { data: recent = [] } = useQuery({ ...repositoriesQuery, enabled: !lesson });
  const listId = useId();
  const isChanged = text !== (lesson?.text ?? '') || paths !== (lesson?.paths.join('\n') ?? '');

  function submit(event: FormEvent): void {
    event.preventDefault();
    const wording = { text: oneLine(text), paths: paths.split('\n').filter((path) => path.trim()) };
    mutate(requestFor(lesson, repo, wording));
  }

  return (
    <FormDialog
      isChanged={isChanged}
      title={lesson ? `Lesson ${lesson.id}` : 'Add a lesson'}
      onClose={onClose}
    >
      <form className="stack" onSubmit={submit}>
        {!lesson && (
          <Input label="Repository" className="mono" list={listId} required value={repo} onChange={setRepo} />
        )}
        <datalist id={listId}>
          {recent.map((address) => (
            <option key={address} value={address} />
          ))}
        </datalist>
        <TextArea
          label="Rule"
          rows={4}
          required
          maxLength={LIMITS.lessonText}
          value={text}
          onChange={setText}
        />
        <TextArea
          label="Paths, one a line"
          className="mono"
          rows={2}
          placeholder="With none, it holds everywhere"
          spellCheck={false}
          value={paths}
          onChange={setPaths}
        />
        <Failure error={error} />
        {hasCode(error, 'stale') && <small>Close this form to go on from that version.</small>}
        <div className="row end">
          <button type="submit" className="primary" disabled={isPending}>
            {lesson && lesson.status !== 'accepted' ? 'Save and accept' : 'Save'}
          </button>
        </div>
      </form>
    </FormDialog>
  );
}
