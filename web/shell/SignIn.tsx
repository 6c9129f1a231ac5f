import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { request } from '../data/client.ts';
import { bindPageTo, pageUser } from '../data/page-user.ts';
import { queryClient, sessionQuery } from '../data/queries.ts';
import { useTitle } from '../hooks/title.ts';
import { setParameters, useParameters } from '../hooks/url.ts';
import { Input } from '../ui/Field.tsx';
import { Notice } from '../ui/Notice.tsx';

export function SignIn(): ReactNode {
  useTitle('Sign in');
  const [token, setToken] = useState('');
  const hadWrongLink = useParameters().has('sign-in');
  const signIn = useMutation({
    async mutationFn() {
      const headers = { authorization: `Bearer ${token.trim()}` };
      return (await request('/session', { method: 'POST', headers })).json();
    },
    onSuccess(session) {
      setParameters({ 'sign-in': undefined });
      if (bindPageTo(session.user)) queryClient.setQueryData(sessionQuery.queryKey, session);
      else location.reload();
    },
  });
  const errorMessage =
    signIn.error?.message.split(' `')[0] ??
    (hadWrongLink
      ? 'The token in that link is wrong, or has expired.'
      : pageUser() !== undefined &&
        'You were signed out. Your token or your session may have expired, or been revoked.');

  return (
    <form
      className="card padded stack sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate();
      }}
    >
      <h1>Sign in</h1>
      <p className="muted">
        Paste your token, or open the link that <code>hula up</code> printed.
      </p>
      <Input
        label="Token"
        type="password"
        required
        pattern="\s*[!-~]+\s*"
        autoComplete="current-password"
        value={token}
        onChange={setToken}
      />
      {errorMessage && <Notice tone="danger">{errorMessage}</Notice>}
      <button type="submit" className="primary" disabled={signIn.isPending}>
        Sign in
      </button>
    </form>
  );
}
