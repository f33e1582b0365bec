import './styles/main.css';
import './controls';
import './app';
import './plan/plan-page';
import { leaveShortcutsToEditor } from './keys';

leaveShortcutsToEditor();
