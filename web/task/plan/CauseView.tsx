import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Cause } from '../../../contracts/content.ts';
import { describeLines, REPRODUCTION_CAVEAT } from '../../../contracts/wording.ts';
import { taskPath, withQuery } from '../../data/client.ts';
import { numberIn, setParameters, useParameters } from '../../hooks/url.ts';
import { Dialog } from '../../ui/Dialog.tsx';
import { Preformatted } from '../../ui/Log.tsx';
import { Path } from '../../ui/Path.tsx';
import { FilePreview } from '../FilePreview.tsx';
import { EditableText } from './EditableText.tsx';

interface Props {
  taskId: string;
  revision: number | undefined;
  cause: Cause;
  onChange: ((cause: Cause) => void) | undefined;
}

export function CauseView({ taskId, revision, cause, onChange }: Props): ReactNode {
  const { text, lines, reproduction } = cause;
  return (
    <section className="stack tight" aria-label="Cause">
      <h2>Cause</h2>
      <div className="card rows">
        <div className="plan-step">
          <EditableText
            label="Cause"
            text={text}
            onChange={onChange && ((next) => onChange({ ...cause, text: next }))}
          />
          {lines.map((cited) => {
            const { path, line, endLine, quote } = cited;
            const href = withQuery(taskPath(taskId), { revision, file: path, line, end: endLine });
            return (
              <div key={href} className="stack close">
                <Link href={href} className="cited">
                  <Path path={`${path}:${describeLines(cited)}`} />
                </Link>
                {quote && <Preformatted label={`Quote of ${path}:${describeLines(cited)}`} text={quote} />}
              </div>
            );
          })}
        </div>
        {reproduction && (
          <div className="plan-step">
            <div>
              <strong>Reproduction</strong>
              <small>{REPRODUCTION_CAVEAT}</small>
            </div>
            <Preformatted label="Reproduction" text={`$ ${reproduction.command}\n${reproduction.output}`} />
          </div>
        )}
      </div>
      <LinkedFile taskId={taskId} revision={revision} />
    </section>
  );
}

/** The file that the URL names, with its lines marked. */
function LinkedFile({ taskId, revision }: Pick<Props, 'taskId' | 'revision'>): ReactNode {
  const parameters = useParameters();
  const path = parameters.get('file');
  if (!path) return null;
  return (
    <Dialog
      title="On the base of this plan"
      isWide
      onClose={() => setParameters({ file: null, line: null, end: null })}
    >
      <FilePreview
        taskId={taskId}
        revision={revision}
        path={path}
        line={numberIn(parameters, 'line')}
        endLine={numberIn(parameters, 'end')}
      />
    </Dialog>
  );
}
