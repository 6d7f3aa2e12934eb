// The program that `EngineClient` starts to derive a workload.
import type { Engine, EngineRequest } from '../core/contracts/engine.ts';
import { answerParent } from '../engine/agents/child-engine.ts';
import { derive } from './derive.ts';

answerParent(((_name, request, caller) => derive(request as EngineRequest<'derive'>, caller)) as Engine);
