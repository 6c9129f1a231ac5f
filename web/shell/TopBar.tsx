import { useMutation } from '@tanstack/react-query';
import { LogOut, Moon, Plus, Sun, SunMoon } from 'lucide-react';
import { type ReactNode, useLayoutEffect } from 'react';
import { Link } from 'wouter';
import { request } from '../data/client.ts';
import { canWrite } from '../data/queries.ts';
import { useStored } from '../hooks/stored.ts';
import { LessonsLink } from '../lessons/LessonsLink.tsx';
import { Notice } from '../ui/Notice.tsx';
import logo from './logo.svg';

const THEMES = {
  system: { icon: SunMoon, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

export function TopBar({ user }: { user: string | undefined }): ReactNode {
  const signOut = useMutation({
    mutationFn: () => request('/session', { method: 'DELETE' }),
    onSuccess: () => location.reload(),
  });

  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src={logo} alt="" width={24} height={24} />
        HULA
      </Link>
      {user && (
        <nav className="row" aria-label="Pages">
          <Link href="/" className="button quiet">
            Inbox
          </Link>
          <Link href="/insights" className="button quiet">
            Insights
          </Link>
          <LessonsLink />
          <Link href="/recipes" className="button quiet">
            Recipes
          </Link>
          {canWrite() && (
            <Link href="/new" className="button quiet" aria-label="New task">
              <Plus /> <span className="wide-only">New task</span>
            </Link>
          )}
        </nav>
      )}
      {!user && <span className="grow" />}
      {user && (
        <span className="muted one-line grow user">
          {user}
          {!canWrite() && ' (viewer)'}
        </span>
      )}
      <ThemeButton />
      {user && (
        <button type="button" className="icon" title={`Sign out (${user})`} onClick={() => signOut.mutate()}>
          <LogOut />
        </button>
      )}
      {signOut.error && (
        <div className="news">
          <Notice
            tone="danger"
            action={
              <button type="button" onClick={signOut.reset}>
                Close
              </button>
            }
          >
            You are still signed in. {signOut.error.message}
          </Notice>
        </div>
      )}
    </header>
  );
}

function ThemeButton(): ReactNode {
  const [theme, setTheme] = useStored<keyof typeof THEMES>('theme', 'system');
  const { icon: Icon, next } = THEMES[theme];
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  return (
    <button
      type="button"
      className="icon"
      title={`Theme: ${theme}. Switch to ${next}`}
      data-repeats
      onClick={() => setTheme(next)}
    >
      <Icon />
    </button>
  );
}
