import { inProcess } from '../operations/index.ts';
import { answerParent } from './child-engine.ts';

answerParent(inProcess);
