import type { ReactNode } from 'react';
import { API_PATH } from '../../../contracts/api.ts';
import type { Screenshot } from '../../../contracts/evidence.ts';
import { describeScreenshot } from '../../../contracts/summary.ts';
import { withVisibleControls } from '../../ui/text.ts';

export function Screenshots({ screenshots }: { screenshots: Screenshot[] }): ReactNode {
  return screenshots.map((screenshot) => (
    <div key={`${screenshot.url} ${screenshot.size} ${screenshot.command}`} className="stack tight">
      <p title={screenshot.command}>{withVisibleControls(describeScreenshot(screenshot))}</p>
      <div className="screenshots">
        <Picture label="Before" blob={screenshot.before} url={screenshot.url} />
        <Picture label="After" blob={screenshot.after} url={screenshot.url} />
      </div>
    </div>
  ));
}

function Picture({ label, blob, url }: { label: string; blob: string | null; url: string }): ReactNode {
  const address = `${API_PATH}/attachments/${blob}`;
  return (
    blob && (
      <figure>
        <figcaption className="muted">{label}</figcaption>
        <a href={address} target="_blank" rel="noreferrer">
          <img src={address} alt={`${url}, ${label.toLowerCase()} the change`} />
        </a>
      </figure>
    )
  );
}
