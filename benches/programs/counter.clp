; One rule raises one fact to its limit.

(deftemplate counter (slot value) (slot limit))

(defrule raise
  ?c <- (counter (value ?n) (limit ?limit&:(> ?limit ?n)))
  =>
  (modify ?c (value (+ ?n 1))))
