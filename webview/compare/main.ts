// The entry point of a comparison's page, which is a bundle of its own so that a chat does not load it.
import '../styles/compare.css';
import './compare-page';
import { leaveShortcutsToEditor } from '../keys';

leaveShortcutsToEditor();
