// The entry point of the page with a skill's test results, which is a bundle of its own.
import '../styles/evals.css';
import './results-page';
import { leaveShortcutsToEditor } from '../keys';

leaveShortcutsToEditor();
