import { createRoot } from 'react-dom/client';
import { App } from './App.tsx';
import './styles/base.css';
import './styles/layout.css';
import './styles/results.css';

createRoot(document.getElementById('root')!).render(<App />);
