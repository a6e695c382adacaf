(defrule show (counter (value ?n)) => (println ?n))
