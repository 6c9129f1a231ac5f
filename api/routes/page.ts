import express, { Router } from 'express';
import { builtFile } from '../../lib/system/installation.ts';
import type { Services } from '../services.ts';

const PAGE_POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
].join('; ');

/** The page holds no data, so it needs no token. It gets everything from the API. */
export function pageRoutes({ auth }: Services): Router {
  const root = builtFile('web');
  // Asset names contain a content hash, so they can be cached forever.
  const setHeaders = (response: express.Response): unknown =>
    response.set('Cache-Control', 'public, max-age=31536000, immutable');

  return Router()
    .use('/assets', express.static(builtFile('web', 'assets'), { setHeaders }))
    .get(
      ['/', '/inbox', '/new', '/insights', '/lessons', '/recipes{/:id}', '/tasks{/:id}', '/groups{/:id}'],
      async (request, response) => {
        const url = new URL(request.originalUrl, 'http://page');
        const token = url.searchParams.get('token');
        if (token === null) {
          response.set('Content-Security-Policy', PAGE_POLICY).sendFile('index.html', { root });
          return;
        }

        url.searchParams.delete('token');
        const credential = await auth.findToken(token);
        if (credential) auth.signIn(response, credential);
        else url.searchParams.set('sign-in', 'failed');
        response.redirect(303, url.pathname + url.search);
      },
    )
    .use((request, response, next) => {
      // A person who mistypes an address gets the inbox. A program gets the API's problem.
      const isBrowsing = request.method === 'GET' && request.get('accept')?.startsWith('text/html');
      if (isBrowsing && !/^\/(api|assets|metrics)\b/i.test(request.path)) response.redirect(303, '/');
      else next();
    });
}
