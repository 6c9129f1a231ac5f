import './no-eval.ts';
import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { queryClient } from './data/queries.ts';
import { App } from './shell/App.tsx';
import { keepFocus } from './shell/focus.ts';
import { ignoreRepeats } from './shell/repeats.ts';

keepFocus();
ignoreRepeats();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
